import numpy as np


def loss_of(X, y, w, b):
    return np.mean((X @ w + b > 0) != y)


def separate(X, y):
    sides = 2 * y - 1
    w, b = np.zeros(X.shape[1]), 0.0
    while True:
        margins = sides * (X @ w + b)
        worst = np.argmin(margins)
        if margins[worst] > 0:
            return w, b
        w += sides[worst] * X[worst]
        b += sides[worst]
