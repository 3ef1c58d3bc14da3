import numpy as np


def predict(X, w, b):
    return X @ w + b


def add_ones(X):
    return np.hstack([X, np.ones((X.shape[0], 1))])


def half_mse(y, predicted):
    return np.sum((y - predicted) ** 2) / (2 * len(y))


def classify(X, w, b):
    return (predict(X, w, b) > 0).astype(int)
