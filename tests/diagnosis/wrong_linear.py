"""Wrong solutions to the bank's linear exercises, each with the mistake that it makes.

They are model-written and model-labelled, in the manner of students, and use nothing of the engine.
Typed answers are for the numbers of the student `all-correct`, with no secret.
"""

from tests.diagnosis.wrong_linear_code import WRONG_CODE

WRONG_TYPED = [
    ("football", "mse1", "867.125", "mse.halved"),
    ("football", "mse1", "6937", "mse.summed"),
    ("football", "mse1", "41.64", "mse.rooted"),
    ("football", "mse1", "6937/3", "mse.n_minus_1"),
    ("football", "zero_one1", "2", "zero_one_loss.count"),
    ("football", "log_loss1", "727", "log_loss.summed"),
    ("football", "log_loss2", "-28.08", "log_loss.minus_dropped"),
    ("football", "log_loss1", "18.0218", "log_loss.clipped_epsilon"),
    ("football", "score", "702", "predict.bias_dropped"),
    ("football", "score", "1032", "predict.bias_subtracted"),
    ("football-weights", "misses", "-4, -1, -39, 27", "residuals.reversed"),
    ("football-weights", "error", "566.75", "half_mse.not_halved"),
    ("football-weights", "error", "1133.5", "half_mse.summed"),
    ("football-weights", "absolute_error", "4.25", "mae.signed"),
    ("football-weights", "scores", "[651, 673, 641, 677]", "predict.bias_subtracted"),
    # The new player's score is -1.3.
    ("football-varied", "mse1", "9.39", "mse.summed"),
    ("football-varied", "zero_one1", "0.8", "zero_one_loss.accuracy"),
    ("football-varied", "log_loss1", "0.185", "log_loss.base_10"),
    ("football-varied", "probability", "0.786", "sigmoid.sign"),
    # new = (77, 95)
    ("salary", "weights", "0.139, 0.256, 9.28", "add_bias.other_end"),
    ("salary", "weights", "[0.170, 0.364]", "add_bias.omitted"),
    ("salary", "salary", "34.98", "predict.bias_dropped"),
    ("salary", "typical_error", "1.485", "rmse.not_rooted"),
    ("salary", "typical_error", "1.25", "rmse.n_minus_1"),
    ("salary", "explained", "0.0868", "r2.unexplained"),
    # y = (1.1, 4.5, 5, 6.2, 10.4), sigma = 1.5
    ("gaussian-noise", "log_likelihood1", "7.70", "log_likelihood.negated"),
    ("gaussian-noise", "log_likelihood1", "-1.08", "log_likelihood.no_constant"),
    ("gaussian-noise", "log_likelihood1", "-2.404", "log_likelihood.constant_once"),
    ("gaussian-noise", "difference", "0.617", "difference.sigma_as_variance"),
    ("gaussian-noise", "best_sigma", "0.777", "noise_sigma.variance"),
    ("gaussian-noise", "best_sigma", "0.985", "noise_sigma.n_minus_1"),
    # lam = 1.2, b0 = 12, and least squares gives (0.375, -1.625, 2.625).
    ("lasso", "objective", "31", "lasso_loss.bias_penalised"),
    ("lasso", "objective", "9.4", "lasso_loss.no_absolute"),
    ("lasso", "objective", "11.6", "lasso_loss.as_half_mse"),
    ("lasso", "sparse", "(0, -0.425, 1.425)", "sparse.whole_lambda"),
    ("lasso", "sparse", "(0, -1.625, 2.625)", "soft_threshold.hard"),
    # hours = (1.4, 2.1, 2.8, 4.5, 4, 5.7, 5.7, 6.8)
    ("outliers", "squares", "-0.420, 0.223", "least_squares_classifier.zero_one_targets"),
    ("outliers", "squares_cut", "-4.125", "boundary.sign"),
    ("outliers", "squares_cut", "5.25", "boundary.threshold_half"),
    ("outliers", "logistic", "[-4.304, 1.034]", "fit_logistic.penalised"),
    # x = (1, 2, 4), y = (3, 6, 9), start = (2, 1), rate = 0.1
    ("gradient-descent", "gradient", "(5/3, 16/3)", "error_gradient.sign"),
    ("gradient-descent", "gradient", "(-5, -16)", "error_gradient.as_half_sse"),
    ("gradient-descent", "first", "(1.83, 0.467)", "first.uphill"),
    ("gradient-descent", "second", "(2.33, 2.07)", "second.old_gradient"),
    # w = (4, -2), b = -5, point = (2, 8)
    ("decision-boundary", "line", "-2, 2.5", "boundary.sign"),
    ("decision-boundary", "distance", "13", "boundary_distance.score"),
    ("decision-boundary", "loss", "5/7", "zero_one_loss.accuracy"),
    # The scores are (-2.9, 0.35, 2.3, 3.6).
    ("logistic-regression", "slope", "-9.36", "slope.of_score"),
    ("logistic-regression", "loss", "4.31", "log_loss.summed"),
    ("logistic-regression", "loss", "1.554", "log_loss.base_2"),
    ("logistic-regression", "loss", "0.157", "log_loss.class_1_only"),
    ("logistic-regression", "gradient", "[0.521, 2.427]", "gradient.summed"),
    ("logistic-regression", "shares", "0.5, -0.75, 1.25", "softmax.no_exponential"),
    # later = 2.2
    ("polynomial", "features", "2.2, 4.84, 10.648", "polynomial.no_constant"),
    ("polynomial", "curve", "array([-4.55, 11.786, 2.2607])", "polynomial.descending"),
    ("polynomial", "exact_degree", "6", "exact_degree.weights"),
]

WRONG = WRONG_TYPED + WRONG_CODE
