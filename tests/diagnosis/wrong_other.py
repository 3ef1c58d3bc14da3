"""Wrong solutions to the bank's non-linear exercises, each with the mistake that it makes.

They are model-written and model-labelled, in the manner of students, and use nothing of the engine.
Typed answers are for the numbers of the student `all-correct`, with no secret.
"""

# fmt: off
WRONG = []


def typed(exercise, question, mistake, text):
    WRONG.append((exercise, question, text, mistake))


def code(exercise, question, mistake, source):
    WRONG.append((exercise, question, f"import math\nimport numpy as np\n{source}", mistake))


# u = (1, -4, 1, 1), v = (3, 2, -3, 2), t = (5, -3, -2, 4)
typed("vectors", "length_u", "norm.root_omitted", "19")
typed("vectors", "l1_norm", "norm.signs_kept", "4")
typed("vectors", "angle_ut", "angle.degrees", "53.6")
typed("vectors", "angle_ut", "angle.cosine", "0.593")
typed("vectors", "cosine", "cosine.lengths_added", "-0.634")
typed("vectors", "straight", "euclidean.root_omitted", "57")
typed("vectors", "blocks", "manhattan.signs_kept", "-5")
code("vectors", "angle", "angle.degrees", """
def angle(a, b):
    c = np.dot(a, b) / np.sqrt(np.dot(a, a) * np.dot(b, b))
    return math.acos(c) * 180 / math.pi
""")
code("vectors", "angle", "angle.cosine", """
def angle(a, b):
    return sum(a * b) / (np.linalg.norm(a) * np.linalg.norm(b))
""")
code("vectors", "distances", "euclidean.root_omitted", """
def distances(X, query):
    out = []
    for row in X:
        out.append(sum((row[j] - query[j]) ** 2 for j in range(len(query))))
    return out
""")
code("vectors", "distances", "euclidean.manhattan", """
def distances(X, query):
    return np.sum(np.sqrt((X - query) ** 2), axis=1)
""")

# The applicant is (45, 2100); the means are 39.17 and 2767, and the deviations 12.94 and 838.
typed("nearest-neighbours", "z_applicant", "standardise.other_divisor", "(0.41, -0.73)")
typed("nearest-neighbours", "neighbours", "neighbours.from_zero", "0, 4, 5")
typed("nearest-neighbours", "confidence", "knn_confidence.no_sigmoid", "0.406")
typed("nearest-neighbours", "confidence", "knn_confidence.not_inverted", "0.921")
code("nearest-neighbours", "standardise", "standardise.other_divisor", """
from statistics import mean, stdev
def standardise(train, new):
    for j in range(train.shape[1]):
        column = list(train[:, j])
        new[:, j] = (new[:, j] - mean(column)) / stdev(column)
    return new
""")
code("nearest-neighbours", "standardise", "standardise.own_statistics", """
def standardise(train, new):
    return (new - np.mean(new, 0)) / np.std(new, 0)
""")
code("nearest-neighbours", "standardise", "standardise.by_rows", """
def standardise(train, new):
    return np.array([(row - row.mean()) / row.std() for row in new])
""")
code("nearest-neighbours", "standardise", "standardise.variance", """
def standardise(train, new):
    mu = train.sum(axis=0) / len(train)
    sigma = ((train - mu) ** 2).sum(axis=0) / len(train)
    return (new - mu) / sigma
""")
code("nearest-neighbours", "knn_predict", "knn_predict.tie_rule", """
def knn_predict(X, y, queries, k):
    result = []
    for q in queries:
        idx = np.argsort(((X - q) ** 2).sum(1))[:k]
        result.append(np.bincount(y[idx]).argmax())
    return np.array(result)
""")
code("nearest-neighbours", "knn_predict", "knn_predict.one_neighbour", """
def knn_predict(X, y, queries, k):
    return [y[np.argmin([math.dist(x, q) for x in X])] for q in queries]
""")
code("nearest-neighbours", "knn_predict", "knn_predict.other_metric", """
def knn_predict(X, y, queries, k):
    out = []
    for q in queries:
        d = np.sqrt((X - q) ** 2).sum(axis=1)
        votes = list(y[d.argsort()[:k]])
        out.append(max(votes, key=votes.count))
    return out
""")
code("nearest-neighbours", "knn_confidence", "knn_confidence.root_omitted", """
def knn_confidence(X, y, query, k, label):
    pairs = sorted(zip(((X - query) ** 2).sum(axis=1), y))[:k]
    D = sum(d for d, c in pairs if c == label)
    return 1 / (1 + math.exp(-1 / D))
""")
code("nearest-neighbours", "knn_confidence", "knn_confidence.all_neighbours", """
def knn_confidence(X, y, query, k, label):
    D = np.sort(np.linalg.norm(X - query, axis=1))[:k].sum()
    return 1 / (1 + np.exp(-1 / D))
""")
code("nearest-neighbours", "knn_confidence", "knn_confidence.inverted_first", """
def knn_confidence(X, y, query, k, label):
    d = np.linalg.norm(X - query, axis=1)
    total = 0
    for i in d.argsort()[:k]:
        if y[i] == label:
            total += 1 / d[i]
    return 1 / (1 + np.exp(-total))
""")

# The points are (4, 3), (7, 8), (8, 9), (2, 2), (9, 1), (1, 7), (5, 5); the query is (4.7, 7.8).
typed("kd-tree", "levels", "kd_tree.one_feature", "7, 4, 3, 6, 1, 2, 5")
typed("kd-tree", "visited", "kd_search.no_backtracking", "7, 1, 6")
typed("kd-tree", "nearest_point", "kd_nearest.no_backtracking", "7")
code("kd-tree", "kd_order", "kd_tree.other_median", """
def kd_order(X):
    levels = {}
    def build(idx, depth):
        if len(idx) == 0:
            return
        idx = idx[np.argsort(X[idx, depth % X.shape[1]])]
        m = (len(idx) - 1) // 2
        levels.setdefault(depth, []).append(idx[m])
        build(idx[:m], depth + 1)
        build(idx[m + 1:], depth + 1)
    build(np.arange(len(X)), 0)
    return [i for depth in sorted(levels) for i in levels[depth]]
""")
code("kd-tree", "kd_order", "kd_tree.one_feature", """
def kd_order(X):
    queue = [list(np.argsort(X[:, 0]))]
    order = []
    for part in queue:
        if part:
            m = len(part) // 2
            order.append(part[m])
            queue.append(part[:m])
            queue.append(part[m + 1:])
    return order
""")

typed("edited-neighbours", "kept", "edited_nn.reversed", "no, no, no, yes, no, yes, no, no, no")
code("edited-neighbours", "wilson", "edited_nn.own_neighbour", """
def wilson(X, y, k):
    keep = []
    for i in range(len(X)):
        near = np.argsort(np.linalg.norm(X - X[i], axis=1))[:k]
        keep.append(round(y[near].mean()) == y[i])
    return keep
""")
code("edited-neighbours", "wilson", "edited_nn.removed_early", """
def wilson(X, y, k):
    keep = [True] * len(X)
    for i in range(len(X)):
        others = [j for j in range(len(X)) if j != i and keep[j]]
        others.sort(key=lambda j: math.dist(X[i], X[j]))
        vote = 1 if sum(y[others[:k]]) > k / 2 else 0
        if vote != y[i]:
            keep[i] = False
    return keep
""")

typed("play-tennis", "play_entropy", "entropy.natural_log", "0.652")
typed("play-tennis", "play_entropy", "entropy.base_10", "0.283")
typed("play-tennis", "after_outlook", "conditional_entropy.unweighted", "0.647")
typed("play-tennis", "after_outlook", "conditional_entropy.summed", "1.942")
typed("play-tennis", "gain_wind", "conditional_entropy.unweighted", "0.035")
typed("play-tennis", "forest", "forest_confidence.count", "8")
code("play-tennis", "entropy", "entropy.natural_log", """
def entropy(labels):
    H = 0
    for c in set(labels):
        p = list(labels).count(c) / len(labels)
        H -= p * math.log(p)
    return H
""")
code("play-tennis", "entropy", "entropy.minus_dropped", """
def entropy(labels):
    _, counts = np.unique(labels, return_counts=True)
    p = counts / counts.sum()
    return (p * np.log2(p)).sum()
""")
_ENTROPY = """
def H(labels):
    p = np.array([np.mean(labels == c) for c in set(labels)])
    return -p @ np.log2(p)
"""
code("play-tennis", "information_gain", "information_gain.unweighted", _ENTROPY + """
def information_gain(feature, labels):
    return H(labels) - np.mean([H(labels[feature == v]) for v in set(feature)])
""")
code("play-tennis", "information_gain", "information_gain.not_subtracted", _ENTROPY + """
def information_gain(feature, labels):
    gain = 0
    for v in np.unique(feature):
        subset = labels[feature == v]
        gain += len(subset) / len(labels) * H(subset)
    return gain
""")

# The prevalence is 0.033, the sensitivity 0.84 and the specificity 0.94.
typed("diagnostic-test", "ill", "posterior.reversed", "84%")
typed("diagnostic-test", "ill", "posterior.base_rate_ignored", "0.84/(0.84+0.06)")
typed("diagnostic-test", "ill", "posterior.not_normalised", "0.0277")
typed("diagnostic-test", "ill", "posterior.specificity", "0.0296")
typed("diagnostic-test", "clinic", "evidence.one_route", "0.336")
typed("diagnostic-test", "prior_odds", "odds.against", "29.3")
typed("diagnostic-test", "twice", "twice.doubled", "0.489")
typed("diagnostic-test", "twice", "from_odds.not_converted", "6.69")
code("diagnostic-test", "posterior", "posterior.specificity", """
def posterior(prevalence, sensitivity, specificity):
    p_pos = sensitivity * prevalence + specificity * (1 - prevalence)
    return sensitivity * prevalence / p_pos
""")
code("diagnostic-test", "posterior", "posterior.base_rate_ignored", """
def posterior(prevalence, sensitivity, specificity):
    tp, fp = sensitivity, 1 - specificity
    return tp / (tp + fp)
""")
code("diagnostic-test", "update", "bayes.not_normalised", """
def update(priors, likelihoods):
    return [p * l for p, l in zip(priors, likelihoods)]
""")

# The bins hold 2, 2, 3 and 3 of the ten waits; the Sundays are 4, 6, 10 and 11.
typed("density-estimation", "heights", "histogram_density.no_width", "0.2, 0.2, 0.3, 0.3")
typed("density-estimation", "heights", "histogram_density.other_edge", "0.15 0.05 0.075 0.075")
typed("density-estimation", "between", "between.heights_added", "0.175")
typed("density-estimation", "parzen", "kde.no_bandwidth", "4/10")
typed("density-estimation", "gaussian", "kde.no_bandwidth", "0.167")
typed("density-estimation", "gaussian", "kde.no_constant", "0.209")
code("density-estimation", "histogram_density", "histogram_density.no_width", """
def histogram_density(x, edges):
    counts, _ = np.histogram(x, bins=edges)
    return counts / counts.sum()
""")
code("density-estimation", "histogram_density", "histogram_density.other_edge", """
def histogram_density(x, edges):
    bins = np.clip(np.searchsorted(edges, x) - 1, 0, None)
    return np.bincount(bins, minlength=len(edges) - 1) / len(x) / np.diff(edges)
""")
code("density-estimation", "kde", "kde.no_bandwidth", """
def K(u):
    return math.exp(-0.5 * u * u) / math.sqrt(2 * math.pi)
def kde(x, points, h):
    return [sum(K((t - xi) / h) for xi in x) / len(x) for t in points]
""")
code("density-estimation", "kde", "kde.summed", """
def kde(x, points, h):
    p = np.zeros(len(points))
    for xi in x:
        p += np.exp(-((points - xi) ** 2) / (2 * h**2)) / np.sqrt(2 * np.pi * h**2)
    return p
""")

# The leaves are (7, 1), (8, 5), (10, 4), (10, 7) and (14, 6); the new one is (12, 4).
typed("gaussian-fit", "Sigma", "covariance.other_divisor", "[7.2 3.9; 3.9 5.3]")
typed("gaussian-fit", "length_density", "gaussian_density.variance_as_sd", "0.0644")
typed("gaussian-fit", "joint_density", "gaussian_density.independent", "0.0203")
code("gaussian-fit", "fit_gaussian", "gaussian_fit.other_divisor", """
def fit_gaussian(X):
    return np.mean(X, axis=0), np.cov(X.T)
""")
code("gaussian-fit", "fit_gaussian", "gaussian_fit.by_rows", """
def fit_gaussian(X):
    return np.mean(X, axis=0), np.cov(X, bias=True)
""")
code("gaussian-fit", "density", "gaussian_density.no_half", """
def density(x, mu, Sigma):
    z = (2 * np.pi) ** (len(x) / 2) * np.linalg.det(Sigma) ** 0.5
    return np.exp(-(x - mu).T @ np.linalg.inv(Sigma) @ (x - mu)) / z
""")

# The marks are 39, 54, 43, 59, 68 and 78.
typed("cross-validation", "line_cv", "cross_validate.training_data", "24.4")
typed("cross-validation", "constant_cv", "constant_cv.summed", "662.7")
typed("cross-validation", "neighbour_loo", "leave_one_out.training_data", "0")
typed("cross-validation", "neighbour_loo", "leave_one_out.summed", "1008")
code("cross-validation", "cv_mse", "cross_validate.training_folds", """
def cv_mse(X, y, k):
    scores = []
    for fold in np.array_split(range(len(X)), k):
        train = [i for i in range(len(X)) if i not in fold]
        w = np.linalg.lstsq(X[train], y[train], rcond=None)[0]
        scores.append(np.mean((X[train] @ w - y[train]) ** 2))
    return sum(scores) / k
""")
code("cross-validation", "cv_mse", "cross_validate.other_average", """
def cv_mse(X, y, k):
    predicted = np.zeros(len(y))
    for fold in np.array_split(np.arange(len(y)), k):
        A, b = np.delete(X, fold, 0), np.delete(y, fold)
        predicted[fold] = X[fold] @ np.linalg.solve(A.T @ A, A.T @ b)
    return np.mean((predicted - y) ** 2)
""")
code("cross-validation", "loo_error", "leave_one_out.training_data", """
def loo_error(X, y):
    errors = 0
    for i in range(len(X)):
        j = np.argmin(np.linalg.norm(X - X[i], axis=1))
        errors += y[j] != y[i]
    return errors / len(X)
""")
code("cross-validation", "loo_error", "leave_one_out.accuracy", """
def loo_error(X, y):
    nearest = [np.argsort(np.linalg.norm(X - x, axis=1))[1] for x in X]
    return np.mean(y[nearest] == y)
""")

# Three of the eight machines failed, two of them among the three that ran at 55 or below.
typed("gini-split", "impurity", "gini.purity", "0.531")
typed("gini-split", "at_55", "split_gini.unweighted", "0.382")
code("gini-split", "gini", "gini.purity", """
def gini(labels):
    return sum((np.sum(labels == c) / len(labels)) ** 2 for c in set(labels))
""")
code("gini-split", "split_gini", "split_gini.unweighted", """
def G(labels):
    p = labels.mean()
    return 2 * p * (1 - p)
def split_gini(x, labels, t):
    return (G(labels[x <= t]) + G(labels[x > t])) / 2
""")
code("gini-split", "split_gini", "split_gini.strict", """
def split_gini(x, labels, t):
    total = 0
    for side in (x < t, x >= t):
        p = np.mean(labels[side] == 1)
        total += side.mean() * (1 - p**2 - (1 - p) ** 2)
    return total
""")

typed("concepts", "postcode", "postcode.numeric_labels", "Regression")
typed("concepts", "tag_sets", "tag_sets.one_tag", "5")
