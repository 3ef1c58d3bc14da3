def error_gradient(X, y, w):
    return X.T @ (X @ w - y) / len(y)


def descend(X, y, w, rate, steps):
    for _ in range(steps):
        w = w - rate * error_gradient(X, y, w)
    return w
