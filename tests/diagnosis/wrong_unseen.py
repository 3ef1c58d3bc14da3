"""Wrong solutions that were written from the questions alone, without sight of the known mistakes.

They are model-written and model-labelled. The label is None where no known mistake applies.
Typed answers are for the numbers in the exercise's file.
"""

from tests.diagnosis.wrong_unseen_code import WRONG_CODE

WRONG_TYPED = [
    ("football", "mse1", "6937", "mse.summed"),
    ("football", "mse2", "388.7", "mse.rooted"),
    ("football", "mse1", "1.256e+05", "predict.bias_dropped"),
    ("football", "mse1", "517.6", "mse.mean_squared"),
    # used model 1 bias
    ("football", "mse2", "1.495e+05", None),
    ("football", "zero_one1", "2", "zero_one_loss.count"),
    ("football", "log_loss1", "727", "log_loss.summed"),
    ("football", "log_loss1", "78.93", "log_loss.base_10"),
    ("football", "score", "1032", "predict.bias_subtracted"),
    ("football-weights", "misses", "[-4, -1, -39, 27]", "residuals.reversed"),
    ("football-weights", "error", "566.8", "half_mse.not_halved"),
    ("football-weights", "absolute_error", "4.25", "mae.signed"),
    ("football-weights", "scores", "[321, 343, 311, 347]", "predict.bias_dropped"),
    ("football-weights", "error", "1134", "half_mse.summed"),
    ("vectors", "length_u", "30", "norm.root_omitted"),
    ("vectors", "l1_norm", "1", "norm.signs_kept"),
    ("vectors", "l1_norm", "6.245", "norm.other_norm"),
    ("vectors", "angle_ut", "37.87", "angle.degrees"),
    ("vectors", "angle_ut", "0.7894", "angle.cosine"),
    ("vectors", "straight", "37", "euclidean.root_omitted"),
    ("vectors", "cosine", "0.01368", "norm.root_omitted"),
    # dropped the signs
    ("vectors", "product", "30", None),
    ("vectors", "cosine", "1.365", "cosine.lengths_added"),
    # (-2)^2 = -4
    ("vectors", "length_u", "4.69", None),
    ("diagnostic-test", "ill", "0.9", "posterior.reversed"),
    ("diagnostic-test", "ill", "0.027", "posterior.not_normalised"),
    ("diagnostic-test", "ill", "0.02876", "posterior.specificity"),
    # no (1-prev)
    ("diagnostic-test", "ill", "0.3103", None),
    ("diagnostic-test", "missed", "0.1", "posterior.reversed"),
    ("diagnostic-test", "missed", "0.9967", "posterior.complement"),
    ("diagnostic-test", "clinic", "0.36", "evidence.one_route"),
    ("diagnostic-test", "prior_odds", "32.33", "odds.against"),
    ("diagnostic-test", "ratio", "0.9574", "likelihood_ratio.specificity"),
    ("diagnostic-test", "twice", "0.1004", "twice.squared"),
    ("diagnostic-test", "twice", "6.959", "from_odds.not_converted"),
    # old prevalence
    ("diagnostic-test", "clinic", "0.0852", None),
    ("density-estimation", "heights", "[0.2, 0.4, 0.3, 0.1]", "histogram_density.no_width"),
    ("density-estimation", "heights", "[2, 4, 3, 1]", "histogram_density.counts"),
    ("density-estimation", "heights", "[0.15, 0.15, 0.075, 0.025]", "histogram_density.other_edge"),
    ("density-estimation", "gaussian", "0.2056", "kde.no_bandwidth"),
    ("density-estimation", "gaussian", "0.2577", "kde.no_constant"),
    ("density-estimation", "parzen", "0.25", "kde.wide_window"),
    ("density-estimation", "parzen", "0.5", "kde.no_bandwidth"),
    ("gaussian-fit", "Sigma", "[[7.3, 4.35], [4.35, 3.7]]", "covariance.other_divisor"),
    ("gaussian-fit", "correlation", "0.2013", "correlation.variances"),
    ("gaussian-fit", "length_density", "0.0658", "gaussian_density.variance_as_sd"),
    ("gaussian-fit", "joint_density", "0.02759", "gaussian_density.independent"),
    ("gaussian-fit", "joint_density", "0.004359", "gaussian_density.no_root"),
    ("gaussian-noise", "sse1", "0.646", "sse.averaged"),
    ("gaussian-noise", "log_likelihood1", "-2.042", "log_likelihood.constant_once"),
    ("gaussian-noise", "log_likelihood1", "7.34", "log_likelihood.negated"),
    ("gaussian-noise", "best_line", "[2.11, 0.88]", "add_bias.other_end"),
    ("gaussian-noise", "best_sigma", "0.6118", "noise_sigma.variance"),
    # N-2
    ("gaussian-noise", "best_sigma", "1.01", None),
    ("gradient-descent", "gradient", "[3.167, 9.833]", "error_gradient.sign"),
    ("gradient-descent", "gradient", "[-9.5, -29.5]", "error_gradient.as_half_sse"),
    ("gradient-descent", "first", "[0.6833, -0.4833]", "first.uphill"),
    ("gradient-descent", "second", "[1.633, 2.467]", "second.old_gradient"),
    ("gradient-descent", "first", "[4.167, 10.33]", "first.no_rate"),
    ("gradient-descent", "first", "[1.317, 1.409]", "first.one_at_a_time"),
    ("play-tennis", "play_entropy", "0.6518", "entropy.natural_log"),
    ("play-tennis", "play_entropy", "0.2831", "entropy.base_10"),
    ("play-tennis", "after_outlook", "0.6473", "conditional_entropy.unweighted"),
    ("play-tennis", "gain_wind", "0.8922", "gain_wind.not_subtracted"),
    ("play-tennis", "play_entropy", "-0.9403", "entropy.minus_dropped"),
    ("play-tennis", "forest", "8", "forest_confidence.count"),
    ("gini-split", "impurity", "0.5312", "gini.purity"),
    ("gini-split", "at_55", "0.24", "split_gini.unweighted"),
    ("gini-split", "impurity", "0.9544", "gini.entropy"),
    ("logistic-regression", "probabilities", "[0.9427, 0.4502, 0.31, 0.03917]", "sigmoid.sign"),
    ("logistic-regression", "probabilities", "[-2.8, 0.2, 0.8, 3.2]", "sigmoid.skipped"),
    ("logistic-regression", "loss", "0.2423", "log_loss.class_1_only"),
    ("logistic-regression", "gradient", "[0.258, 2.233]", "gradient.summed"),
    ("logistic-regression", "shares", "[1.333, -0.6667, 0.3333]", "softmax.no_exponential"),
    ("logistic-regression", "slope", "-7.04", "slope.of_score"),
    # sigmoids
    ("logistic-regression", "shares", "[0.8808, 0.2689, 0.6225]", None),
    ("lasso", "sparse", "[1.8, -0.55, 0]", "sparse.whole_lambda"),
    # lam/N
    ("lasso", "shrunk", "[2.609, -1.522, 0.2174]", None),
    ("lasso", "all_removed", "3", "all_removed.whole_lambda"),
    ("decision-boundary", "distance", "9", "boundary_distance.score"),
    # bias in norm
    ("decision-boundary", "distance", "1.46", None),
    ("decision-boundary", "line", "[-1.5, 2.5]", "boundary.sign"),
    ("decision-boundary", "distance", "0.6923", "boundary_distance.squared_length"),
    (
        "nearest-neighbours",
        "Z",
        "[[-1.218, -0.7789], [-0.9196, 0.7029], [-0.2485, -1.463], "
        "[0.1988, 1.273], [0.7953, -0.09499], [1.392, 0.361]]",
        "standardise.other_divisor",
    ),
    # vote share
    ("nearest-neighbours", "confidence", "0.6667", None),
    ("nearest-neighbours", "z_applicant", "[0.04448, -0.0009095]", "standardise.variance"),
    ("cross-validation", "constant_folds", "[146.2, 56.25, 308.2]", "fold_scores.training_data"),
    ("cross-validation", "line_cv", "10.01", "cross_validate.training_data"),
    ("polynomial", "curve", "[-5.007, 12.24, 1.861]", "polynomial.descending"),
    ("polynomial", "exact_degree", "6", "exact_degree.weights"),
    # 5 squared
    ("concepts", "tag_sets", "25", None),
    # no empty set
    ("concepts", "tag_sets", "31", None),
    # columns
    ("redundant-features", "independent", "3", None),
]
WRONG = [*WRONG_TYPED, *WRONG_CODE]
