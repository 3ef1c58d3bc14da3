import numpy as np


def histogram_density(x, edges):
    counts = np.histogram(x, edges)[0]
    return counts / (len(x) * np.diff(edges))


def kde(x, points, h):
    u = (points[:, None] - x) / h
    return np.exp(-(u**2) / 2).mean(axis=1) / (h * np.sqrt(2 * np.pi))
