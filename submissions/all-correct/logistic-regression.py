import numpy as np


def sigmoid(z):
    return np.exp(-np.logaddexp(0, -z))


def sigmoid_error(X, y, w):
    return np.mean((sigmoid(X @ w) - y) ** 2)


def log_loss_gradient(X, y, w):
    return X.T @ (sigmoid(X @ w) - y) / len(y)


def train(X, y, w, rate, steps):
    for _ in range(steps):
        w = w - rate * log_loss_gradient(X, y, w)
    return w


def softmax(Z):
    powers = np.exp(Z - Z.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
