# Every answer is rounded to three figures.
# expected mark: 22
mse1: 1730
mse2: 1.51e5
regression: model 1
zero_one1: 0.5
zero_one2: 0.5
classification: tie
log_loss1: 182
log_loss2: 28.1
logistic: model 2
score: 372
probability: 1.000
prediction: Yes
