import numpy as np


def log_likelihood(y, predicted, sigma):
    constant = -len(y) / 2 * np.log(2 * np.pi * sigma**2)
    return constant - np.sum((y - predicted) ** 2) / (2 * sigma**2)


def noise_sigma(y, predicted):
    return np.sqrt(np.mean((y - predicted) ** 2))
