import numpy as np


def mse(X, y, w, b):
    return np.mean((X @ w + b - y) ** 2)


def zero_one_loss(X, y, w, b):
    return np.mean((X @ w + b > 0) != y)


def log_loss(X, y, w, b):
    scores = X @ w + b
    return np.mean(np.logaddexp(0, scores) - y * scores)


def predict_proba(x, w, b):
    return 1 / (1 + np.exp(-(x @ w + b)))


def fit(X, y):
    design = np.column_stack([np.ones(len(X)), X])
    return np.linalg.pinv(design) @ y
