import numpy as np


def polynomial(x, degree):
    return np.column_stack([x**power for power in range(degree + 1)])


def fit_polynomial(x, y, degree):
    return np.polyfit(x, y, degree)[::-1]


def predict_outputs(X, W, b):
    return X @ W + b
