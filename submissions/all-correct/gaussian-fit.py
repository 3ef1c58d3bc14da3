import numpy as np


def fit_gaussian(X):
    mu = X.mean(axis=0)
    return mu, (X - mu).T @ (X - mu) / len(X)


def density(x, mu, Sigma):
    squared_distance = (x - mu) @ np.linalg.solve(Sigma, x - mu)
    return np.exp(-squared_distance / 2) / np.sqrt(np.linalg.det(2 * np.pi * Sigma))
