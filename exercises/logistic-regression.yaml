title: One step of logistic regression
intro: |
  Logistic regression gives class 1 the probability $\sigma(w^\top x)$, where
  $\sigma(z) = 1 / (1 + e^{-z})$. The first column of $X$ is all ones, so the first weight is the
  bias. The classes are $y$, and logarithms are natural.

given:
  X:
    - [1, -2]
    - [1, 0.5]
    - [1, 1]
    - [1, 3]
  y: [0, 1, 1, 0]
  w: [-0.4, 1.2]
  rate: 0.5
  class_scores: [2, -1, 0.5]

vary:
  X: add_bias([integer(-3, -1), 0.5, integer(1, 2), integer(3, 4)])
  w: "[integer(-9, -3) / 10, integer(7, 13) / 10]"
  class_scores: shuffle([integer(3, 5), integer(-3, -1), integer(1, 2)]) / 2

require:
  - min(abs(scores)) > 0.05
  # No entry is so small that rounding on the way would decide its figures.
  - min(abs(concatenate(gradient, stepped))) > 0.05

let:
  scores: predict(X, w)

draw:
  n: integer(6, 20)
  d: integer(2, 4)
  data: uniform(-2, 2, shape=(n, d))
  classes: bernoulli(0.5, shape=n)
  weights: uniform(-1, 1, shape=d)
  values: uniform(-5, 5, shape=n)
  pace: uniform(0.1, 1)
  rounds: integer(2, 8)

questions:
  probabilities:
    ask: What probability of class 1 does the model give each of the four instances?
    answer: sigmoid(scores)
    tolerance: {dp: 3}
  mirrored:
    ask: If $z$ is the last instance's score, what is $\sigma(-z)$?
    answer: 1 - probabilities[3]
    tolerance: {dp: 3}
  slope:
    ask: What is the sigmoid's slope, $\sigma'(z)$, at that score?
    answer: probabilities[3] * (1 - probabilities[3])
    tolerance: {dp: 3}
    mistakes:
      of_score:
        answer: scores[3] * (1 - scores[3])
        title: used z(1 − z) for the sigmoid's slope
        says: "{got} comes from z(1 − z). The slope is σ(z)(1 − σ(z)), from the sigmoid's output."
        hint: Sketch the sigmoid, and ask whether it can have your slope anywhere.
  squared:
    ask: What is the mean squared difference between the probabilities and the classes?
    answer: mse(y, probabilities)
  loss:
    ask: What is the mean log-loss?
    answer: log_loss(y, probabilities=probabilities)
    credit: {log_loss.summed: 1/2}
  gradient:
    ask: What is the gradient of the mean log-loss with respect to $w$?
    answer: X.T @ (probabilities - y) / len(y)
    tolerance: {dp: 3}
    points: 2
    mistakes:
      sign:
        answer: X.T @ (y - probabilities) / len(y)
        title: reversed the gradient's sign
        says: "{got} is the gradient of the mean log-likelihood. The loss is minus that."
        hint: Move one weight a little, and see whether the loss goes the way you expect.
        credit: 1/2
      summed:
        answer: X.T @ (probabilities - y)
        title: summed the gradient without averaging
        says: "{got} is the gradient of the total log-loss. For the mean, divide it by N."
        hint: Compare the constant in front of your sum with the definition of the loss.
        credit: 1/2
  stepped:
    ask: What is $w$ after one step of gradient descent, with a learning rate of {{ rate }}?
    answer: w - rate * gradient
    tolerance: {dp: 3}
  shares:
    ask: A model for three classes gives the scores {{ class_scores }}. What is their softmax?
    answer: softmax(class_scores)
    tolerance: {dp: 3}

  sigmoid:
    ask: Return $\sigma(z)$ for each entry of a vector. It must work for scores of any size.
    implement: sigmoid(z)
    answer: sigmoid(z)
    forbid: [scipy.special]
    examples:
      - sigmoid([0.0, 2.0, -1.0])
    tests:
      random data: sigmoid(values)
      very large scores: sigmoid([-1000.0, 1000.0, 1.0])
  sigmoid_error:
    ask: Return the mean squared difference between the classes `y` and the probabilities.
    implement: sigmoid_error(X, y, w)
    answer: sigmoid_error(y, predict(X, w))
    examples:
      - sigmoid_error([[1.0, 2.0], [1.0, -1.0], [1.0, 0.0]], [1, 0, 1], [0.5, 1.0])
    tests:
      random data: sigmoid_error(data, classes, weights)
  log_loss_gradient:
    ask: Return the gradient of the mean log-loss. Add no column to `X`.
    implement: log_loss_gradient(X, y, w)
    answer: log_loss_gradient(X, y, w)
    points: 2
    credit: {log_loss_gradient.summed: 1/2}
    examples:
      - log_loss_gradient([[1.0, 2.0], [1.0, -1.0], [1.0, 0.0]], [1, 0, 1], [0.5, 1.0])
    tests:
      random data: log_loss_gradient(data, classes, weights)
  train:
    ask: Return the weights after `steps` steps of gradient descent from `w`.
    implement: train(X, y, w, rate, steps)
    answer: gradient_descent(X, y, w, rate, steps, loss="log_loss")
    points: 2
    credit: {gradient_descent.summed_log_loss: 1/2}
    examples:
      - train([[1.0, 2.0], [1.0, -1.0], [1.0, 0.0]], [1, 0, 1], [0.5, 1.0], 0.5, 2)
    tests:
      random data: train(data, classes, weights, pace, rounds)
  softmax:
    ask: Return the softmax of each row of `Z`. It must work for scores of any size.
    implement: softmax(Z)
    answer: softmax(Z)
    forbid: [scipy.special]
    points: 2
    examples:
      - softmax([[0.0, 1.0, 2.0], [1.0, 1.0, -1.0]])
    tests:
      random data: softmax(data)
      very large scores: softmax([[1000.0, 999.0, 0.0], [-1000.0, -1002.0, -1001.0]])
