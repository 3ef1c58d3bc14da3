# A bracket is missing in zero_one_loss, which costs that question alone (2).
# expected mark: 20
mse1: 1734.25
mse2: 151072.3175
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
