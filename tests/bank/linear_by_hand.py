"""The linear exercises' typed answers, from their givens, by other libraries than the engine."""

import numpy as np
import statsmodels.api as sm
from scipy import linalg, optimize, special, stats
from sklearn import metrics
from sklearn.linear_model import Lasso, LinearRegression, Ridge, lasso_path


def _lower(**options):
    (first, a), (second, b) = options.items()
    return "tie" if a == b else (first if a < b else second).replace("_", " ")


def _ols(features, y):
    return sm.OLS(y, sm.add_constant(np.asarray(features, float))).fit()


def _slopes(function, at):
    return np.array([(function(at + h) - function(at - h)) / 2e-5 for h in 1e-5 * np.eye(len(at))])


def _log_loss(y, scores):
    return -special.log_expit(np.where(y, scores, -scores)).mean()


def salary(graduates, new):
    maths, programming, y = (graduates[name] for name in ("maths", "programming", "salary"))
    columns = [np.ones(len(y)), maths, programming]
    fit = _ols(np.column_stack(columns[1:]), y)
    return {
        "xtx": [[sum(a * b) for b in columns] for a in columns],
        "xty": [sum(a * y) for a in columns],
        "weights": fit.params,
        "salary": fit.predict([1, *new])[0],
        "typical_error": (fit.ssr / fit.nobs) ** 0.5,
        "explained": fit.rsquared,
    }


def football_weights(**_):
    return {
        "ratings": [321, 343, 311, 347],
        "misses": [4, 1, 39, -27],
        "error": (16 + 1 + 1521 + 729) / 8,
        "absolute_error": (4 + 1 + 39 + 27) / 4,
        "best_bias": (4 + 1 + 39 - 27) / 4,
        "scores": [-9, 13, -19, 17],
        "decisions": ["No", "Yes", "No", "Yes"],
        "wrong": 2,
        "loss": _log_loss([0, 1, 1, 0], np.array([-9.0, 13, -19, 17])),
    }


def football_varied(X, y, labels, w1, b1, w2, b2, new):
    scores, picked = (X @ w1 + b1, X @ w2 + b2), labels == "Yes"
    losses = {
        ("mse", "regression"): [metrics.mean_squared_error(y, z) for z in scores],
        ("zero_one", "classification"): [metrics.zero_one_loss(picked, z > 0) for z in scores],
        ("log_loss", "logistic"): [metrics.log_loss(picked, special.expit(z)) for z in scores],
    }
    answers = {}
    for (loss, task), (one, two) in losses.items():
        answers |= {f"{loss}1": one, f"{loss}2": two, task: _lower(model_1=one, model_2=two)}
    score = new @ w1 + b1
    return answers | {"score": score, "probability": special.expit(score), "prediction": score > 0}


def gaussian_noise(x, y, w1, b1, w2, b2, sigma):
    lines = (w1 * x + b1, w2 * x + b2)
    one, two = (stats.norm.logpdf(y, line, sigma).sum() for line in lines)
    best = stats.linregress(x, y)
    return {
        "sse1": sum((y - lines[0]) ** 2),
        "sse2": sum((y - lines[1]) ** 2),
        "log_likelihood1": one,
        "difference": one - two,
        "likelier": _lower(line_1=-one, line_2=-two),
        "equivalent": "squared error",
        "sigma_matters": False,
        "best_line": [best.intercept, best.slope],
        "best_sigma": stats.norm.fit(y - best.slope * x, floc=best.intercept)[1],
    }


def lasso(X, y, lam, w0, b0):
    # scikit-learn halves the lasso's mean squared error, and sums ridge's.
    sparse = Lasso(alpha=lam / 2, tol=1e-12).fit(X, y).coef_
    return {
        "objective": metrics.mean_squared_error(y, X @ w0 + b0) + lam * linalg.norm(w0, 1),
        "unpenalised": LinearRegression().fit(X, y).coef_,
        "sparse": sparse,
        "kept": np.count_nonzero(sparse),
        "shrunk": Ridge(alpha=lam * len(y)).fit(X, y).coef_,
        "all_removed": 2 * lasso_path(X, y - y.mean())[0].max(),
    }


def outliers(hours, passed, keen):
    everyone = np.append(hours, keen), np.append(passed, [1, 1])
    answers = {}
    for when, (x, y) in {"": (hours, passed), "_after": everyone}.items():
        fits = {
            "squares": _ols(x, np.where(y, 1, -1)).params,
            "logistic": sm.Logit(y, sm.add_constant(x)).fit(disp=False).params,
        }
        for name, (b, w) in fits.items():
            answers |= {name + when: [b, w], f"{name}_cut{when}": -b / w}
    predicted = everyone[0] > answers["squares_cut_after"]
    return answers | {
        "squares_loss_after": metrics.zero_one_loss(everyone[1], predicted),
        "steadier": "logistic regression",
        "reason": "squared error",
    }


def gradient_descent(x, y, start, rate):
    def error(w):
        return metrics.mean_squared_error(y, w[0] + w[1] * x) / 2

    gradient = _slopes(error, start)
    first = start - rate * gradient
    second = first - rate * _slopes(error, first)
    return {
        "error": error(start),
        "gradient": gradient,
        "first": first,
        "second": second,
        "error_after": error(second),
        "best": _ols(x, y).params,
        "too_fast": error(start - gradient) < error(start),
    }


def redundant_features(X, y):
    weekday, weekend = y[:4].mean(), y[4:].mean()
    # The bias t that makes t² + (weekday − t)² + (weekend − t)² least.
    bias = (weekday + weekend) / 3
    return {
        "independent": 2,
        "invertible": False,
        "weights": [0, weekday, weekend],
        "least_error": sum((y[:4] - weekday) ** 2) + sum((y[4:] - weekend) ** 2),
        "idle": [-2, 2, 2],
        "shortest": [bias, weekday - bias, weekend - bias],
    }


def decision_boundary(X, y, w, b, point):
    scores = X @ w + b
    slope, intercept = -w[0] / w[1], -b / w[1]
    sides = np.where(y, -1, 1)[:, None] * sm.add_constant(X)
    feasible = optimize.linprog([0, 0, 0], sides, np.full(len(y), -3), bounds=(None, None))
    return {
        "signs": np.sign(scores),
        "loss": metrics.zero_one_loss(y, scores > 0),
        "line": [slope, intercept],
        "distance": abs(point[1] - slope * point[0] - intercept) * np.cos(np.arctan(slope)),
        "better": feasible.x,
    }


def logistic_regression(X, y, w, rate, class_scores):
    scores = X @ w
    gradient = _slopes(lambda at: _log_loss(y, X @ at), w)
    return {
        "probabilities": special.expit(scores),
        "mirrored": special.expit(-scores[-1]),
        "slope": stats.logistic.pdf(scores[-1]),
        "squared": metrics.brier_score_loss(y, special.expit(scores)),
        "loss": metrics.log_loss(y, special.expit(scores)),
        "gradient": gradient,
        "stepped": w - rate * gradient,
        "shares": special.softmax(class_scores),
    }


def polynomial(t, height, along, later):
    line, curve = (np.polyfit(t, height, degree) for degree in (1, 2))
    return {
        "features": [1, later, later**2, later**3],
        "line_error": metrics.mean_squared_error(height, np.polyval(line, t)),
        "curve": curve[::-1],
        "curve_error": metrics.mean_squared_error(height, np.polyval(curve, t)),
        "estimate": np.polyval(curve, later),
        "exact_degree": 5,
        "both": np.column_stack([curve, np.polyfit(t, along, 2)])[::-1],
    }


BY_HAND = {
    "decision-boundary": decision_boundary,
    "football-varied": football_varied,
    "football-weights": football_weights,
    "gaussian-noise": gaussian_noise,
    "gradient-descent": gradient_descent,
    "lasso": lasso,
    "logistic-regression": logistic_regression,
    "outliers": outliers,
    "polynomial": polynomial,
    "redundant-features": redundant_features,
    "salary": salary,
}
