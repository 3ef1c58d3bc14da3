# Everything is right.
# expected mark: 16
squares: [-1.8401, 0.4461]
squares_cut: 4.125
squares_after: [-0.17997, 0.035846]
squares_cut_after: 5.0206
squares_loss_after: 0.1
logistic: [-8.1433, 1.9321]
logistic_cut: 4.2147
logistic_after: [-8.1433, 1.9321]
logistic_cut_after: 4.2147
steadier: logistic regression
reason: squared error
