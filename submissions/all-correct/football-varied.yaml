# Everything is right.
# expected mark: 22
mse1: 1.878
mse2: 5.411
regression: model 1
zero_one1: 0.2
zero_one2: 0.4
classification: model 1
log_loss1: 0.42685
log_loss2: 0.88891
logistic: model 1
score: -1.3
probability: 0.21417
prediction: No
