import numpy as np


def fit_gaussian(X):
    return X.mean(axis=0), np.cov(X, rowvar=False)


def density(x, mu, Sigma):
    exponent = -0.5 * (x - mu) @ np.linalg.inv(Sigma) @ (x - mu)
    return np.exp(exponent) / np.sqrt((2 * np.pi) ** len(x) * np.linalg.det(Sigma))
