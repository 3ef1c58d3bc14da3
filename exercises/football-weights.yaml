title: One set of weights, with and without a bias
intro: |
  Each row of $X$ holds one football player's height, weight and running speed. A coach has
  given each player a rating, $y$, and has picked some for the team. A linear model gives a
  player the score $f(x) = w^\top x + b$. In the functions, class labels are 0 and 1.

given:
  X:
    - [182, 87, 11.3]
    - [189, 92, 12.3]
    - [178, 79, 10.6]
    - [183, 90, 12.7]
  y: [325, 344, 350, 320]
  labels: [No, Yes, Yes, No]
  w: [1, -1, 20]
  b: -330

let:
  picked: binary(labels, positive="Yes")

draw:
  n: integer(6, 20)
  d: integer(2, 5)
  data: uniform(-2, 2, shape=(n, d))
  targets: normal(0, 3, shape=n)
  guesses: normal(0, 3, shape=n)
  weights: uniform(-1, 1, shape=d)
  bias: uniform(-1, 1)

questions:
  ratings:
    ask: First use the model for regression, with no bias. What are the four scores $w^\top x$?
    answer: predict(X, w)
  misses:
    ask: What are the four residuals, $y - w^\top x$?
    answer: residuals(y, ratings)
    credit: {residuals.reversed: 1/2}
  error:
    ask: What is the error $E = \frac{1}{2N} \sum_i (y_i - w^\top x_i)^2$?
    answer: half_mse(y, ratings)
    accept: mean(misses ** 2) / 2
    credit: {half_mse.not_halved: 1/2}
  absolute_error:
    ask: What is the mean absolute error?
    answer: mae(y, ratings)
    accept: mean(abs(misses))
  best_bias:
    ask: With $w$ as it is, which bias would make $E$ least?
    answer: mean(misses)

  scores:
    ask: Now use the model as a classifier, with the bias $b = {{ b }}$. What are the four scores?
    answer: predict(X, w, b)
    accept: ratings + b
  decisions:
    ask: A positive score means Yes. What does the model predict for each player?
    answer: where(step(scores), "Yes", "No")
  wrong:
    ask: How many of the four predictions are wrong?
    answer: count(decisions != labels)
  loss:
    ask: With $P(\text{Yes} \mid x) = \sigma(f(x))$, what is the mean log-loss, in nats?
    answer: log_loss(picked, scores=scores)

  predict:
    ask: Return the score of each row of `X`.
    implement: predict(X, w, b)
    answer: predict(X, w, b)
    examples:
      - predict(X, [2.0, 1.0, 20.0], -300.0)
    tests:
      random data: predict(data, weights, bias)
  add_ones:
    ask: Return `X` with a last column of ones, so that the bias can be the last weight.
    implement: add_ones(X)
    answer: add_bias(X, position="last")
    credit: {add_bias.other_end: 1/2}
    examples:
      - add_ones([[2.0, 3.0], [4.0, 5.0], [6.0, 7.0]])
    tests:
      random data: add_ones(data)
  half_mse:
    ask: Return the error $E$ for the targets `y` and their predictions.
    implement: half_mse(y, predicted)
    answer: half_mse(y, predicted)
    credit: {half_mse.not_halved: 1/2}
    examples:
      - half_mse([1.0, 2.0, 4.0], [2.0, 2.0, 1.0])
    tests:
      random data: half_mse(targets, guesses)
  classify:
    ask: Return 1 for each row of `X` whose score is above zero, and 0 for the others.
    implement: classify(X, w, b)
    answer: step(predict(X, w, b))
    points: 2
    examples:
      - classify([[1.0], [2.0], [-1.0]], [2.0], -3.0)
    tests:
      random data: classify(data, weights, bias)
      a score of exactly zero: classify([[2.0], [2.25], [1.0]], [1.0], -2.0)
