title: Two linear models for your own football players
intro: |
  Each row of $X$ holds one player's height, weight and running speed. A coach has rated each
  player's form, $y$, from −3 to 3, and the labels say who was picked. A linear model gives a
  player the score $f(x) = w^\top x + b$. Compare model 1, $(w_1, b_1)$, with model 2,
  $(w_2, b_2)$. In the functions, class labels are 0 and 1.

given:
  X:
    - [182, 87, 11.3]
    - [189, 92, 12.3]
    - [178, 79, 11.7]
    - [183, 90, 12.7]
    - [186, 81, 10.8]
  y: [-1.5, 2, 0.5, -0.5, 1]
  labels: [No, Yes, Yes, No, Yes]
  w1: [0.1, -0.1, 2]
  b1: -33
  w2: [0.2, -0.1, 0.5]
  b2: -34
  new: [181, 92, 12.4]

vary:
  X: columns(integer(175, 192, shape=5), integer(76, 92, shape=5), integer(106, 126, shape=5) / 10)
  y: (2 * picked - 1) * integer(1, 6, shape=5) / 2
  labels: shuffle(labels)
  new: "[integer(175, 192), integer(76, 92), integer(106, 126) / 10]"

require:
  # No score is on the boundary.
  - min(abs(concatenate(z1, z2, score))) > 0.01
  # Each model predicts both classes, and gets some player wrong.
  - 0 < sum(guesses1) < 5 and 0 < sum(guesses2) < 5
  - zero_one1 > 0 and zero_one2 > 0

let:
  z1: predict(X, w1, b1)
  z2: predict(X, w2, b2)
  guesses1: step(z1)
  guesses2: step(z2)
  picked: binary(labels, positive="Yes")

draw:
  n: integer(8, 40)
  d: integer(1, 5)
  data: uniform(-2, 2, shape=(n, d))
  instance: uniform(-2, 2, shape=d)
  targets: normal(0, 3, shape=n)
  classes: bernoulli(0.5, shape=n)
  weights: uniform(-1, 1, shape=d)
  bias: uniform(-1, 1)

questions:
  mse1:
    ask: What is model 1's mean squared error against $y$?
    answer: mse(y, z1)
  mse2:
    ask: What is model 2's?
    answer: mse(y, z2)
  regression:
    ask: Which model is better for linear regression?
    answer: lowest(model_1=mse1, model_2=mse2)

  zero_one1:
    ask: A positive score means Yes. What is model 1's 0-1 loss against the labels?
    answer: zero_one_loss(picked, guesses1)
    # Five players allow few losses, so some mistakes give the right one. The function shows them.
    acknowledge: [coincidence]
  zero_one2:
    ask: What is model 2's?
    answer: zero_one_loss(picked, guesses2)
    acknowledge: [coincidence]
  classification:
    ask: Which model is better for linear classification?
    answer: lowest(model_1=zero_one1, model_2=zero_one2)

  log_loss1:
    ask: With $P(\text{Yes} \mid x) = \sigma(f(x))$, what is model 1's mean log-loss, in nats?
    answer: log_loss(picked, scores=z1)
  log_loss2:
    ask: What is model 2's?
    answer: log_loss(picked, scores=z2)
  logistic:
    ask: Which model is better for logistic regression?
    answer: lowest(model_1=log_loss1, model_2=log_loss2)

  score:
    ask: What score does model 1 give a new player, {{ new }}?
    answer: predict(new, w1, b1)
  probability:
    ask: What probability of Yes does that give?
    answer: sigmoid(score)
    tolerance: {dp: 3}
  prediction:
    ask: Does model 1 predict Yes or No for this player?
    answer: probability > 0.5

  mse:
    ask: Return the mean squared error of the model $(w, b)$.
    implement: mse(X, y, w, b)
    answer: mse(y, predict(X, w, b))
    points: 2
    examples:
      - mse([[1.0, 2.0], [0.0, 1.0], [3.0, 1.0]], [4.0, 1.0, 2.0], [1.0, 0.5], 1.0)
    tests:
      random data: mse(data, targets, weights, bias)
  zero_one_loss:
    ask: Return the model's 0-1 loss. It predicts 1 only where the score is above zero.
    implement: zero_one_loss(X, y, w, b)
    answer: zero_one_loss(y, step(predict(X, w, b)))
    points: 2
    examples:
      - zero_one_loss([[1.0], [2.0], [-1.0], [3.0]], [1, 1, 0, 0], [1.0], 0.0)
    tests:
      random data: zero_one_loss(data, classes, weights, bias)
      a score of exactly zero: zero_one_loss([[2.0], [2.25], [1.0], [0.5]], [0, 1, 1, 0], [1.0], -2.0)
  log_loss:
    ask: Return the model's mean log-loss. It must stay exact for very large scores.
    implement: log_loss(X, y, w, b)
    answer: log_loss(y, scores=predict(X, w, b))
    points: 2
    tolerance: {rel: 1e-4}
    examples:
      - log_loss([[1.0], [-2.0]], [1, 0], [0.5], 0.0)
    tests:
      random data: log_loss(data, classes, weights, bias)
      very large scores: log_loss([[347.0], [386.0], [-820.0], [900.0]], [0, 1, 1, 0], [1.0], 0.0)
  predict_proba:
    ask: Return the probability of class 1 for one instance.
    implement: predict_proba(x, w, b)
    answer: sigmoid(predict(x, w, b))
    # Half the points would hang on one large score, which a constant 1 gets right.
    acknowledge: [untested-edge]
    points: 2
    examples:
      - predict_proba([1.0, 2.0], [0.5, -1.0], 1.0)
    tests:
      random data: predict_proba(instance, weights, bias)
  fit:
    ask: Return the least-squares parameters as one vector, the bias first.
    implement: fit(X, y)
    answer: least_squares(add_bias(X), y)
    points: 2
    examples:
      - fit([[0.0], [1.0], [2.0]], [1.0, 3.0, 5.0])
    tests:
      random data: fit(data, targets)
