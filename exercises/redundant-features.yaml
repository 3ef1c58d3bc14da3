title: When least squares has many answers
intro: |
  A café records its sales $y$ on six days. Each row of $X$ holds a 1 for the bias, then a 1 if
  the day was a weekday, then a 1 if it was at the weekend. The model predicts $Xw$.

given:
  X:
    - [1, 1, 0]
    - [1, 1, 0]
    - [1, 1, 0]
    - [1, 1, 0]
    - [1, 0, 1]
    - [1, 0, 1]
  y: [21, 25, 19, 24, 38, 43]

vary:
  y: concatenate(integer(15, 30, shape=4), integer(35, 55, shape=2))

require:
  - least_error > 5

let:
  # Without the bias the columns are independent, and they can make the same predictions.
  fitted: predict(X[:, 1:], least_squares(X[:, 1:], y))

draw:
  n: integer(8, 20)
  d: integer(2, 4)
  data: integer(-5, 5, shape=(n, d)) / 2
  targets: normal(0, 3, shape=n)

questions:
  independent:
    ask: What is the rank of $X$?
    answer: rank(X)
  invertible:
    ask: Does $X^\top X$ have an inverse?
    answer: independent == 3
  weights:
    ask: Give any three weights that minimise the squared error.
    answer: least_squares(X, y)
    condition: close(X @ value, fitted, abs=0.01)
    meaning: any set of weights with the least squared error
    tolerance: {dp: 2}
    points: 2
  least_error:
    ask: What is the least sum of squared errors that any weights can reach?
    answer: sse(y, fitted)
  idle:
    ask: Give a vector, other than zero, that you can add to $w$ without changing any prediction.
    answer: "[1, -1, -1]"
    condition: norm(value) > 0 and norm(X @ value) <= 1e-6 * norm(value)
    meaning: any vector v, other than zero, with Xv = 0
  shortest:
    ask: Of all the best weights, which have the least Euclidean length?
    answer: pseudo_inverse(X) @ y
    tolerance: {dp: 2}
    points: 2

  fit:
    ask: |
      Return any weights that minimise the squared error of $Xw$, even if the columns of `X`
      depend on each other. Add no column to `X`.
    implement: fit(X, y)
    answer: least_squares(X, y)
    condition: close(X @ value, X @ answer, abs=1e-5)
    meaning: any set of weights with the least squared error
    points: 3
    examples:
      - fit([[1.0, 2.0], [2.0, 4.0], [3.0, 6.0]], [5.0, 10.0, 15.0])
    tests:
      independent columns: fit(data, targets)
      a repeated column: fit(columns(data, data[:, 0]), targets)
      a column that is the sum of the others: fit(columns(data, sum(data, axis=1)), targets)
