import numpy as np


def angle(a, b):
    cosine = a @ b / (np.linalg.norm(a) * np.linalg.norm(b))
    return np.arccos(np.clip(cosine, -1, 1))


def distances(X, query):
    return np.linalg.norm(X - query, axis=1)
