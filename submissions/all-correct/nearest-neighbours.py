from collections import Counter

import numpy as np


def standardise(train, new):
    return (new - train.mean(axis=0)) / train.std(axis=0)


def neighbours(X, query, k):
    distances = np.linalg.norm(X - query, axis=1)
    rows = np.argsort(distances)[:k]
    return rows, distances[rows]


def knn_predict(X, y, queries, k):
    # Among equal counts, most_common keeps the label that it met first, which is the nearest.
    return [Counter(y[neighbours(X, q, k)[0]]).most_common(1)[0][0] for q in queries]


def knn_confidence(X, y, query, k, label):
    rows, distances = neighbours(X, query, k)
    return 1 / (1 + np.exp(-1 / distances[y[rows] == label].sum()))
