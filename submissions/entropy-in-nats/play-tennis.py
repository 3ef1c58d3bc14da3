import numpy as np


def entropy(labels):
    p = np.unique(labels, return_counts=True)[1] / len(labels)
    return -np.sum(p * np.log(p))


def information_gain(feature, labels):
    gain = entropy(labels)
    for value in np.unique(feature):
        gain -= np.mean(feature == value) * entropy(labels[feature == value])
    return gain
