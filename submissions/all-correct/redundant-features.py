import numpy as np


def fit(X, y):
    """Give no weight to a column that adds nothing to those before it."""
    kept = []
    for j in range(X.shape[1]):
        if np.linalg.matrix_rank(X[:, [*kept, j]]) > len(kept):
            kept.append(j)
    A = X[:, kept]
    w = np.zeros(X.shape[1])
    w[kept] = np.linalg.solve(A.T @ A, A.T @ y)
    return w
