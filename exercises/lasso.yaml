title: The lasso and sparse weights
intro: |
  A baker tries every combination of three changes to a recipe. In $X$, 1 means that a change
  was made and −1 that it was not, and $y$ is each loaf's score. The lasso minimises

  $$L(w, b) = \frac{1}{N} \sum_i (y_i - w^\top x_i - b)^2 + \lambda \sum_j |w_j|$$

  and ridge regression has $\lambda \sum_j w_j^2$ as its second term. Neither penalises the bias.
  Here $\lambda$ is `lam`. Each column of $X$ adds up to 0 and $X^\top X = N I$, so you can find
  each weight by itself, on paper.

given:
  X:
    - [-1, -1, -1]
    - [1, -1, -1]
    - [-1, 1, -1]
    - [1, 1, -1]
    - [-1, -1, 1]
    - [1, -1, 1]
    - [-1, 1, 1]
    - [1, 1, 1]
  y: [9, 16, 6, 11, 10, 15, 6, 13]
  lam: 1.2
  w0: [2, -3, 0.5]
  b0: 10

vary:
  y: round(11 + X @ shuffle([3, -2, 0.25]) + uniform(-1.5, 1.5, shape=8))
  lam: pick([1.2, 1.6, 4.4, 4.8])
  b0: integer(9, 12)

require:
  # The lasso removes some weights, none of them narrowly, and least squares removes none.
  - 0 < kept < 3
  - min(abs(abs(unpenalised) - lam / 2)) > 0.1
  - min(abs(unpenalised)) > 0.1

draw:
  n: integer(15, 30)
  d: integer(2, 4)
  data: uniform(-2, 2, shape=(n, d))
  weights: uniform(-2, 2, shape=d)
  bias: uniform(1, 3)
  targets: predict(data, weights, bias) + normal(0, 1, shape=n)
  strength: uniform(0.2, 1.5)
  values: uniform(-3, 3, shape=n)

questions:
  objective:
    ask: What is $L(w_0, b_0)$?
    answer: lasso_loss(X, y, w0, b0, lam)
    credit: {lasso_loss.bias_penalised: 1/2}
  unpenalised:
    ask: Which three weights minimise the squared error alone?
    answer: least_squares(add_bias(X), y)[1:]
  sparse:
    ask: Which three weights minimise $L$?
    answer: soft_threshold(unpenalised, lam / 2)
    points: 2
    mistakes:
      whole_lambda:
        answer: soft_threshold(unpenalised, lam)
        title: shrank the weights by λ in place of λ/2
        says: >-
          {got} moves each weight by λ, which is right for an error with 1/2N in front. With 1/N,
          the error's slope is twice as steep, and each weight moves by λ/2.
        hint: Differentiate L with respect to one weight, and keep every constant.
        credit: 1/2
      ridge:
        answer: unpenalised / (1 + lam)
        title: used the ridge penalty for the lasso
        says: "{got} is the ridge solution. The lasso penalises absolute values, not squares."
        hint: Check which penalty L has.
  kept:
    ask: How many of those weights are not zero?
    answer: count(sparse != 0)
  shrunk:
    ask: Which three weights does ridge regression give, with the same $\lambda$?
    answer: unpenalised / (1 + lam)
  all_removed:
    ask: What is the least $\lambda$ at which the lasso sets all three weights to zero?
    answer: 2 * max(abs(unpenalised))
    mistakes:
      whole_lambda:
        answer: max(abs(unpenalised))
        title: shrank the weights by λ in place of λ/2
        says: "{got} is the size of the largest weight. The lasso moves it by only λ/2."
        hint: Differentiate L with respect to one weight, and keep every constant.
        credit: 1/2

  lasso_loss:
    ask: Return $L(w, b)$.
    implement: lasso_loss(X, y, w, b, lam)
    answer: lasso_loss(X, y, w, b, lam)
    points: 2
    credit: {lasso_loss.bias_penalised: 1/2, lasso_loss.as_half_mse: 1/2}
    examples:
      - lasso_loss([[1.0, 0.0], [0.0, 2.0], [1.0, 1.0]], [3.0, -1.0, 0.0], [2.0, -1.5], 1.0, 0.5)
    tests:
      random data: lasso_loss(data, targets, weights, bias, strength)
  soft_threshold:
    ask: Return the vector `z` with each entry moved towards zero by `amount`, stopping at zero.
    implement: soft_threshold(z, amount)
    answer: soft_threshold(z, amount)
    examples:
      - soft_threshold([3.0, -0.5, -2.0], 1.0)
    tests:
      random data: soft_threshold(values, strength)
  fit_lasso:
    ask: |
      Return a pair `(w, b)` that minimises $L$, for any `X`. One way is to improve one weight at a
      time with `soft_threshold`, until nothing changes.
    implement: fit_lasso(X, y, lam)
    answer: fit_lasso(X, y, lam)
    # Where two columns are equal, they can share their weight in many ways.
    condition: lasso_loss(X, y, value[0], value[1], lam) <= lasso_loss(X, y, answer[0], answer[1], lam) + 1e-4
    meaning: any model whose L is within 0.0001 of the least
    tolerance: {abs: 1e-4}
    forbid: [sklearn, statsmodels]
    points: 3
    credit: {fit_lasso.as_half_mse: 2/3}
    examples:
      - fit_lasso([[-1.0, 1.0], [0.0, -2.0], [1.0, 1.0]], [1.0, 3.0, 7.0], 2.0)
    tests:
      random data: fit_lasso(data, targets, strength)
      a repeated column: fit_lasso(columns(data, data[:, 0]), targets, strength)
