# expected mark: 4
constant_folds: [132.1, 46.9, 333.6]
constant_cv: 170.9
line_cv: 11.3
better: line
neighbour_training: 0
neighbour_loo: 111.2
