"""The wrong functions of `wrong_linear`."""

# fmt: off
WRONG_CODE = []


def code(exercise, question, mistake, source):
    WRONG_CODE.append((exercise, question, f"import math\nimport numpy as np\n{source}", mistake))


code("football", "mse", "mse.halved", """
def mse(X, y, w, b):
    total = 0
    for i in range(len(y)):
        total += (np.dot(w, X[i]) + b - y[i]) ** 2
    return total / (2 * len(y))
""")
code("football", "mse", "mse.broadcast", """
def mse(X, y, w, b):
    y_hat = X.dot(w.reshape(-1, 1)) + b
    return ((y - y_hat) ** 2).mean()
""")
code("football", "mse", "mse.square_outside", """
def mse(X, y, w, b):
    return sum(y - (X @ w + b)) ** 2 / len(y)
""")
code("football", "mse", "predict.bias_dropped", """
def mse(X, y, w, b):
    e = y - np.matmul(X, w)
    return e.T @ e / e.size
""")
code("football", "zero_one_loss", "step.at_zero", """
def zero_one_loss(X, y, w, b):
    preds = [0 if s < 0 else 1 for s in X @ w + b]
    return sum(p != t for p, t in zip(preds, y)) / len(y)
""")
code("football", "zero_one_loss", "zero_one_loss.signs", """
def zero_one_loss(X, y, w, b):
    return np.mean(np.sign(X @ w + b) != y)
""")
code("football", "zero_one_loss", "zero_one_loss.accuracy", """
def zero_one_loss(X, y, w, b):
    y_pred = np.where(X @ w + b > 0, 1, 0)
    return (y_pred == y).sum() / y.shape[0]
""")
code("football", "log_loss", "log_loss.overflow", """
def log_loss(X, y, w, b):
    loss = 0
    for x, t in zip(X, y):
        p = 1 / (1 + math.exp(-(w @ x + b)))
        loss -= math.log(p) if t == 1 else math.log(1 - p)
    return loss / len(y)
""")
code("football", "log_loss", "log_loss.clipped", """
def log_loss(X, y, w, b):
    p = 1 / (1 + np.exp(-(X @ w + b)))
    eps = 1e-15
    return -np.mean(y * np.log(p + eps) + (1 - y) * np.log(1 - p + eps))
""")
code("football", "log_loss", "log_loss.signed_labels", """
def log_loss(X, y, w, b):
    return np.log(1 + np.exp(-y * (X @ w + b))).mean()
""")
code("football", "predict_proba", "sigmoid.sign", """
def predict_proba(x, w, b):
    return 1 / (1 + math.e ** (sum(x * w) + b))
""")
code("football", "predict_proba", "predict.bias_repeated", """
def predict_proba(x, w, b):
    z = 0
    for xi, wi in zip(x, w):
        z += wi * xi + b
    return 1 / (1 + np.exp(-z))
""")
code("football", "fit", "add_bias.other_end", """
def fit(X, y):
    X1 = np.c_[X, np.ones(len(X))]
    return np.linalg.inv(X1.T @ X1) @ X1.T @ y
""")
code("football", "fit", "add_bias.omitted", """
def fit(X, y):
    return np.linalg.pinv(X).dot(y)
""")
code("football-varied", "predict_proba", "sigmoid.brackets", """
def predict_proba(x, w, b):
    z = np.dot(w, x) + b
    return 1 / 1 + np.exp(-z)
""")
code("football-varied", "log_loss", "log_loss.class_1_only", """
def log_loss(X, y, w, b):
    p = 1 / (1 + np.exp(-(X @ w + b)))
    return -np.sum(y * np.log(p)) / len(y)
""")
code("football-weights", "classify", "step.threshold_half", """
def classify(X, w, b):
    return np.array([int(row @ w + b > 0.5) for row in X])
""")
code("football-weights", "add_ones", "add_bias.other_end", """
def add_ones(X):
    return np.insert(X, 0, 1, axis=1)
""")
code("football-weights", "half_mse", "half_mse.not_halved", """
def half_mse(y, predicted):
    return np.square(y - predicted).mean()
""")
code("football-weights", "half_mse", "half_mse.times_n", """
def half_mse(y, predicted):
    N = len(y)
    return 1 / 2 * N * np.sum((y - predicted) ** 2)
""")
code("salary", "pseudo_inverse", "pseudo_inverse.elementwise_inverse", """
def pseudo_inverse(X):
    return (X.T @ X) ** -1 @ X.T
""")
code("salary", "fit", "fit.through_origin", """
def fit(X, y):
    w = np.linalg.solve(X.T @ X, X.T @ y)
    b = 0
    return w, b
""")
code("salary", "r_squared", "r2.swapped", """
def r_squared(y, predicted):
    ss_res = ((y - predicted) ** 2).sum()
    ss_tot = ((predicted - predicted.mean()) ** 2).sum()
    return 1 - ss_res / ss_tot
""")
code("gaussian-noise", "log_likelihood", "log_likelihood.sigma_as_variance", """
def log_likelihood(y, predicted, sigma):
    ll = 0.0
    for a, m in zip(y, predicted):
        ll += -0.5 * math.log(2 * math.pi * sigma) - (a - m) ** 2 / (2 * sigma)
    return ll
""")
code("gaussian-noise", "log_likelihood", "log_likelihood.underflow", """
def log_likelihood(y, predicted, sigma):
    pdf = np.exp(-((y - predicted) ** 2) / (2 * sigma**2)) / (sigma * np.sqrt(2 * np.pi))
    return np.log(np.prod(pdf))
""")
code("gaussian-noise", "noise_sigma", "noise_sigma.centred", """
def noise_sigma(y, predicted):
    return np.std(y - predicted)
""")
code("lasso", "lasso_loss", "lasso_loss.l2_norm", """
def lasso_loss(X, y, w, b, lam):
    return np.mean((X @ w + b - y) ** 2) + lam * np.linalg.norm(w)
""")
code("lasso", "lasso_loss", "lasso_loss.bias_penalised", """
def lasso_loss(X, y, w, b, lam):
    theta = np.append(w, b)
    A = np.c_[X, np.ones(len(y))]
    return np.mean((A @ theta - y) ** 2) + lam * abs(theta).sum()
""")
code("lasso", "soft_threshold", "soft_threshold.hard", """
def soft_threshold(z, amount):
    z[abs(z) <= amount] = 0
    return z
""")
code("lasso", "fit_lasso", "fit_lasso.as_half_mse", """
def fit_lasso(X, y, lam):
    n, d = X.shape
    w, b = np.zeros(d), 0.0
    for it in range(200):
        b = np.mean(y - X @ w)
        for j in range(d):
            rho = X[:, j] @ (y - b - X @ w + w[j] * X[:, j]) / n
            w[j] = np.sign(rho) * max(abs(rho) - lam, 0) / (X[:, j] @ X[:, j] / n)
    return w, b
""")
code("outliers", "fit_squares", "least_squares_classifier.zero_one_targets", """
def fit_squares(X, y):
    A = np.hstack((np.ones((X.shape[0], 1)), X))
    return np.linalg.pinv(A) @ y
""")
code("outliers", "fit_logistic", "add_bias.omitted", """
def fit_logistic(X, y):
    w = np.zeros(X.shape[1])
    for epoch in range(500):
        w -= X.T @ (1 / (1 + np.exp(-X @ w)) - y) / len(y)
    return w
""")
code("gradient-descent", "error_gradient", "error_gradient.sign", """
def error_gradient(X, y, w):
    residual = y - X @ w
    return (residual[:, None] * X).mean(axis=0)
""")
code("gradient-descent", "descend", "gradient_descent.one_at_a_time", """
def descend(X, y, w, rate, steps):
    for s in range(steps):
        for j in range(len(w)):
            w[j] = w[j] - rate * np.mean((X @ w - y) * X[:, j])
    return w
""")
code("gradient-descent", "descend", "gradient_descent.one_short", """
def descend(X, y, w, rate, steps):
    for step in range(1, steps):
        w = w - rate / len(y) * X.T.dot(X.dot(w) - y)
    return w
""")
code("gradient-descent", "descend", "gradient_descent.stale_gradient", """
def descend(X, y, w, rate, steps):
    grad = X.T @ (X @ w - y) / len(y)
    for step in range(steps):
        w = w - rate * grad
    return w
""")
code("redundant-features", "fit", "least_squares.no_inverse", """
def fit(X, y):
    return (X.T @ X) @ X.T @ y
""")
code("decision-boundary", "loss_of", "zero_one_loss.count", """
def loss_of(X, y, w, b):
    errors = 0
    for i in range(len(X)):
        if (X[i] @ w + b > 0) != y[i]:
            errors += 1
    return errors
""")
code("logistic-regression", "sigmoid", "sigmoid.overflow", """
def sigmoid(z):
    e = np.exp(z)
    return e / (e + 1)
""")
code("logistic-regression", "sigmoid_error", "sigmoid_error.no_sigmoid", """
def sigmoid_error(X, y, w):
    return np.mean((y - X @ w) ** 2)
""")
code("logistic-regression", "log_loss_gradient", "log_loss_gradient.extra_slope", """
def log_loss_gradient(X, y, w):
    p = 1 / (1 + np.exp(-X @ w))
    delta = (p - y) * p * (1 - p)
    return X.T @ delta / len(y)
""")
code("logistic-regression", "train", "gradient_descent.uphill", """
def train(X, y, w, rate, steps):
    for i in range(steps):
        h = 1 / (1 + np.exp(-np.dot(X, w)))
        w -= rate * np.dot(X.T, y - h) / y.size
    return w
""")
code("logistic-regression", "softmax", "softmax.whole_matrix", """
def softmax(Z):
    e = np.exp(Z - np.max(Z))
    return e / e.sum()
""")
code("polynomial", "polynomial", "polynomial.one_short", """
def polynomial(x, degree):
    return np.array([[v**k for k in range(degree)] for v in x])
""")
code("polynomial", "fit_polynomial", "polynomial.descending", """
def fit_polynomial(x, y, degree):
    return np.polyfit(x, y, deg=degree)
""")
