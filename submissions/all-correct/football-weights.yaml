# Everything is right.
# expected mark: 14
ratings: [321, 343, 311, 347]
misses: [4, 1, 39, -27]
error: 283.38
absolute_error: 17.75
best_bias: 4.25
scores: [-9, 13, -19, 17]
decisions: [No, Yes, No, Yes]
wrong: 2
loss: 9
