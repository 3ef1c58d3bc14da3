# Right answers, typed as people type them.
# expected mark: 22
MSE 1: 6937/4
mse2: 151,072.32
regression: Model 1
zero_one1: 50%
zero_one2: 2/4
classification: Tie
log_loss1: (347 + 380) / 4
log_loss2: ≈ 28.08
logistic: model_2
score: 372
probability: 1
prediction: yes
