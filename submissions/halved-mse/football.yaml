# Divides by 2N: loses both typed errors (2) and the function (2).
# expected mark: 18
mse1: 867.1
mse2: 75536
regression: model 1
zero_one1: 0.5
zero_one2: 0.5
classification: tie
log_loss1: 181.75
log_loss2: 28.075
logistic: model 2
score: 372
probability: 1.000
prediction: Yes
