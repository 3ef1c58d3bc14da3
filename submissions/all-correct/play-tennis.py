from collections import Counter
from math import log2


def entropy(labels):
    shares = [count / len(labels) for count in Counter(labels).values()]
    return -sum(p * log2(p) for p in shares)


def information_gain(feature, labels):
    branches = [labels[feature == value] for value in set(feature)]
    return entropy(labels) - sum(len(b) / len(labels) * entropy(b) for b in branches)
