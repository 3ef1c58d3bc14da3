import numpy as np


def with_ones(X):
    return np.column_stack([np.ones(len(X)), X])


def fit_squares(X, y):
    return np.linalg.lstsq(with_ones(X), np.where(y == 1, 1, -1), rcond=None)[0]


def fit_logistic(X, y):
    """Newton's method."""
    A = with_ones(X)
    w = np.zeros(A.shape[1])
    for _ in range(20):
        p = 1 / (1 + np.exp(-A @ w))
        w -= np.linalg.solve(A.T * (p * (1 - p)) @ A, A.T @ (p - y))
    return w
