# Takes σ for the variance: loses log_likelihood1 (2), difference (1), best_sigma (1) and both
# functions (3).
# expected mark: 6
sse1: 5.1
sse2: 3.35
log_likelihood1: -7.2243
difference: -1.0938
likelier: line 2
equivalent: squared error
sigma_matters: No
best_line: [2.1, 1.51]
best_sigma: 0.5254
