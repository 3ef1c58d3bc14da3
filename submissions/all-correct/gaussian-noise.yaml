# Everything is right.
# expected mark: 13
sse1: 4.86
sse2: 6.71
log_likelihood1: -7.702
difference: 0.41111
likelier: line 1
equivalent: squared error
sigma_matters: No
best_line: [1.38, 2.03]
best_sigma: 0.88125
