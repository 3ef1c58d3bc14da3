"""Calls of each linear function, in every form that it takes, by the function's name."""

import numpy as np

from grader.reference import FUNCTIONS

TOPICS = (
    *("linear_model", "regression_error", "squared_error", "least_squares", "gradient_descent"),
    *("gaussian_noise", "lasso", "linear_classifier", "boundary", "sigmoid", "log_loss"),
    "logistic_regression",
)
LINEAR = {
    name: function
    for name, function in FUNCTIONS.items()
    if function.compute.__module__.rpartition(".")[2] in TOPICS
}


def call(*arguments, **keywords):
    return arguments, keywords


def calls(rows, size=1.0):
    """`size` scales the targets and the scores."""
    rng = np.random.default_rng(rows)
    X = np.c_[np.ones(rows), rng.normal(size=(rows, 2))]
    w, features = np.array([0.3, -1.2, 2.1]), X[:, 1:]
    y, predicted = size * (X @ w + rng.normal(size=rows)), size * rng.normal(size=rows)
    labels, apart = np.arange(rows) % 2, (X @ w > 0).astype(int)
    z, Y = np.append(predicted[:-2], [0, 0.25]), np.c_[y, predicted]
    extreme = np.resize([1000, 1000, -1000, -1000, 1.5], rows)
    dependent = np.c_[X, 2 * X[:, 1]]

    def by_loss(*arguments, more=()):
        return [call(*arguments, loss=loss) for loss in ("mse", "half_mse", "sse", *more)]

    pairs = [call(y, predicted), call(Y, Y[::-1])]
    return {
        "predict": [
            *(call(X, w, -2), call(X, w), call(X[0], w, 1), call(y, 2, 1), call(3, 2, 1)),
            *(call(X, np.c_[w, -w], [1, 2]), call(X[0], np.c_[w, -w])),
        ],
        "add_bias": [call(features), call(y, "last")],
        "polynomial": [call(y, 3), call(2, 12)],
        **dict.fromkeys(["residuals", "sse", "mse", "half_mse", "rmse", "mae", "r2"], pairs),
        "noise_sigma": pairs,
        "log_likelihood": [call(y, predicted, 1.7), call([0, 50], [1, -20], 0.5)],
        "least_squares": [call(X, y), call(X, Y), call(dependent, y), call(X[:, 1], y)],
        "moments": [call(X, y), call(X, Y)],
        **{
            name: [call(X), call(dependent), call(y)] for name in ("gram", "pseudo_inverse", "rank")
        },
        "error_gradient": by_loss(X, y, w),
        **{
            name: [
                *by_loss(X, labels, w, 0.5 / rows, 3, more=["log_loss"]),
                call(X, y, w, 0.5 / rows, 50),
            ]
            for name in ("gradient_descent", "descent_trace")
        },
        **{name: by_loss(features, y, w[1:], 3, 0.7) for name in ("lasso_loss", "ridge_loss")},
        **{name: by_loss(features, y + size, 0.05) for name in ("fit_lasso", "fit_ridge")},
        "soft_threshold": [call([-3, 0.2, 2], 1), call(-3, 1)],
        "step": [call(z), call(z, at_zero=1), call(0.25)],
        "sign": [call(z), call(0, at_zero=-1)],
        "binary": [call(["No", "$5 & up_"], positive="$5 & up_"), call(labels, 0)],
        "zero_one_loss": [call([0, 0, 0, 1, 1], [0, 1, 1, 1, 1]), call([*"abb"], [*"aab"])],
        "boundary": [call(w[1:], size), call(2, -5)],
        "boundary_distance": [call(X, w, 1), call(X[0], w)],
        "least_squares_classifier": [call(X, apart), call(X[:, :2], apart)],
        "separates": [call(features, labels, w[1:], w[0])],
        "separator": [call(X, apart)],
        "sigmoid": [call(z), call(extreme), call(372), call(-size), call(Y)],
        "sigmoid_derivative": [call(z), call(-size)],
        "logit": [call(0.9), call([0.1, 0.5])],
        "softmax": [call(z), call(X), call(extreme)],
        "log_loss": [
            *(call(labels, scores=z), call(labels, scores=extreme), call(1, scores=-2)),
            call([1, 0, 0], probabilities=[0.9, 0.3, 0.6], base=2),
        ],
        "sigmoid_error": by_loss(labels, z),
        "sigmoid_error_gradient": by_loss(X, labels, w),
        "log_loss_gradient": [call(X, labels, w)],
        "fit_logistic": [call(X, labels), call(X[:, :2], labels)],
    }
