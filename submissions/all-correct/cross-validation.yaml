# expected mark: 14
# That leaves out the 2 points for `optimism`, which a person marks.
constant_folds: [238.1, 88.06, 336.5]
constant_cv: 220.9
line_cv: 48.65
better: line
neighbour_training: 0
neighbour_loo: 168
optimism: The lowest of 200 noisy estimates is partly luck, so it is too low. Choose the model by cross-validation, then measure it once on data that played no part in the choice.
