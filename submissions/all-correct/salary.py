import numpy as np


def pseudo_inverse(X):
    return np.linalg.inv(X.T @ X) @ X.T


def fit(X, y):
    design = np.column_stack([np.ones(len(X)), X])
    weights = pseudo_inverse(design) @ y
    return weights[1:], weights[0]


def r_squared(y, predicted):
    return 1 - np.sum((y - predicted) ** 2) / np.sum((y - y.mean()) ** 2)
