import numpy as np


def lasso_loss(X, y, w, b, lam):
    return np.mean((y - X @ w - b) ** 2) + lam * np.sum(np.abs(w))


def soft_threshold(z, amount):
    return np.sign(z) * np.maximum(np.abs(z) - amount, 0)


def fit_lasso(X, y, lam):
    centred = X - X.mean(axis=0)
    w = np.zeros(X.shape[1])
    for _ in range(1000):
        before = w.copy()
        for j, column in enumerate(centred.T):
            rest = y - centred @ w + column * w[j]
            w[j] = soft_threshold(np.mean(column * rest), lam / 2) / np.mean(column**2)
        if np.abs(w - before).max() < 1e-9:
            break
    return w, np.mean(y - X @ w)
