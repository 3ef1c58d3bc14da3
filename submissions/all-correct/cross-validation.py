import numpy as np


def cv_mse(X, y, k):
    errors = []
    for test in np.array_split(np.arange(len(y)), k):
        w = np.linalg.pinv(np.delete(X, test, axis=0)) @ np.delete(y, test)
        errors.append(np.mean((y[test] - X[test] @ w) ** 2))
    return np.mean(errors)


def loo_error(X, y):
    distances = np.linalg.norm(X[:, None] - X, axis=2)
    np.fill_diagonal(distances, np.inf)
    return np.mean(y[distances.argmin(axis=1)] != y)
