# Squares the weights: loses objective (1), sparse (2), lasso_loss (2) and fit_lasso (3), and
# leaves out all_removed (1). The count of 3 is carried.
# expected mark: 4
objective: 90.8
unpenalised: [-2.375, -0.125, 2.625]
sparse: [-0.43981, -0.023148, 0.48611]
kept: 3
shrunk: [-0.43981, -0.023148, 0.48611]
