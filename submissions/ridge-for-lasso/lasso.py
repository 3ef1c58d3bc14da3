import numpy as np


def lasso_loss(X, y, w, b, lam):
    return np.mean((y - X @ w - b) ** 2) + lam * np.sum(w**2)


def soft_threshold(z, amount):
    return np.sign(z) * np.maximum(np.abs(z) - amount, 0)


def fit_lasso(X, y, lam):
    centred = X - X.mean(axis=0)
    n, d = X.shape
    w = np.linalg.solve(centred.T @ centred + n * lam * np.eye(d), centred.T @ y)
    return w, np.mean(y - X @ w)
