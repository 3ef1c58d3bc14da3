from collections import Counter


def gini(labels):
    shares = [count / len(labels) for count in Counter(labels).values()]
    return sum(p * (1 - p) for p in shares)


def split_gini(x, labels, t):
    left, right = labels[x <= t], labels[x > t]
    return (len(left) * gini(left) + len(right) * gini(right)) / len(labels)


def best_threshold(x, labels):
    return min(sorted(set(x))[:-1], key=lambda t: split_gini(x, labels, t))
