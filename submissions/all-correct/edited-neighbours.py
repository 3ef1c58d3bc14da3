import numpy as np


def wilson(X, y, k):
    distances = np.linalg.norm(X[:, None] - X, axis=2)
    np.fill_diagonal(distances, np.inf)
    votes = y[np.argsort(distances, axis=1)[:, :k]]
    return (votes.mean(axis=1) > 0.5) == y
