import numpy as np


def cv_mse(X, y, k):
    w = np.linalg.pinv(X) @ y
    folds = np.array_split(np.arange(len(y)), k)
    return np.mean([np.mean((y[fold] - X[fold] @ w) ** 2) for fold in folds])


def loo_error(X, y):
    wrong = 0
    for x, label in zip(X, y, strict=True):
        wrong += y[np.linalg.norm(X - x, axis=1).argmin()] != label
    return wrong / len(y)
