title: Outliers and two linear classifiers
intro: |
  Eight students revised for the given `hours`, and `passed` is 1 for those who passed. A
  classifier predicts a pass where its score, $b + w \cdot \text{hours}$, is above zero.

  The **least-squares classifier** fits the score to $+1$ for a pass and $-1$ for a fail.
  **Logistic regression** minimises the mean log-loss, with no penalty.

  Later, two more students join the data. They revised for far longer, `keen` hours, and both
  passed. Write the functions first, and use them for the arithmetic.

given:
  hours: [1, 2, 3, 4.5, 4, 5.5, 6, 7]
  passed: [0, 0, 0, 0, 1, 1, 1, 1]
  keen: [30, 36]

vary:
  hours: hours + integer(-4, 4, shape=8) / 10
  keen: sort(integer(25, 45, shape=2))

require:
  # The classes overlap, or logistic regression would have no best weights.
  - hours[3] - hours[4] >= 0.3
  # No student is so near a boundary that rounding could change their class.
  - min(abs(hours - squares_cut_after)) > 0.1
  - 0 < squares_loss_after < 0.5

let:
  all_hours: concatenate(hours, keen)
  all_passed: concatenate(passed, [1, 1])

draw:
  n: integer(40, 70)
  d: integer(1, 3)
  data: uniform(-2, 2, shape=(n, d))
  classes: bernoulli(sigmoid(predict(data, uniform(-1, 1, shape=d), uniform(-1, 1))))

questions:
  squares:
    ask: What is the least-squares classifier's $(b, w)$ for the first eight students?
    answer: least_squares_classifier(add_bias(hours), passed)
  squares_cut:
    ask: At how many hours is its decision boundary?
    answer: boundary(squares[1], squares[0])
  squares_after:
    ask: What is its $(b, w)$ for all ten students?
    answer: least_squares_classifier(add_bias(all_hours), all_passed)
  squares_cut_after:
    ask: Where is its boundary now?
    answer: boundary(squares_after[1], squares_after[0])
  squares_loss_after:
    ask: What is its 0-1 loss on the ten students?
    answer: zero_one_loss(all_passed, step(predict(all_hours, squares_after[1], squares_after[0])))

  logistic:
    ask: What is logistic regression's $(b, w)$ for the first eight students?
    answer: fit_logistic(add_bias(hours), passed)
    tolerance: {rel: 0.01}
  logistic_cut:
    ask: At how many hours is its boundary?
    answer: boundary(logistic[1], logistic[0])
  logistic_after:
    ask: What is its $(b, w)$ for all ten students?
    answer: fit_logistic(add_bias(all_hours), all_passed)
    tolerance: {rel: 0.01}
  logistic_cut_after:
    ask: Where is its boundary now?
    answer: boundary(logistic_after[1], logistic_after[0])

  steadier:
    ask: Whose boundary did the two keen students move less?
    answer: >-
      lowest(least_squares=abs(squares_cut_after - squares_cut),
      logistic_regression=abs(logistic_cut_after - logistic_cut))
  reason:
    ask: Which loss keeps growing as a rightly classified instance moves far from the boundary?
    options: [squared error, log-loss, 0-1 loss]
    answer: squared error

  fit_squares:
    ask: Return the least-squares classifier's weights, the bias first. `y` holds 0 and 1.
    implement: fit_squares(X, y)
    answer: least_squares_classifier(add_bias(X), y)
    points: 2
    credit: {least_squares_classifier.zero_one_targets: 1/2}
    examples:
      - fit_squares([[0.0], [1.0], [2.0], [5.0]], [0, 0, 1, 1])
    tests:
      random data: fit_squares(data, classes)
  fit_logistic:
    ask: Return logistic regression's weights, the bias first. The classes always overlap.
    implement: fit_logistic(X, y)
    answer: fit_logistic(add_bias(X), y)
    tolerance: {rel: 0.005, abs: 0.005}
    points: 3
    credit: {fit_logistic.penalised: 1/3}
    examples:
      - fit_logistic([[-2.0], [-1.0], [0.0], [1.0], [2.0]], [0, 1, 0, 1, 1])
    tests:
      random data: fit_logistic(data, classes)
