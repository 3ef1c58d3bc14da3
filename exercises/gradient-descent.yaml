title: Gradient descent by hand
intro: |
  Fit the line $w_0 + w_1 x$ to three points by making this error small:

  $$E(w) = \frac{1}{2N} \sum_i (w_0 + w_1 x_i - y_i)^2$$

  Gradient descent begins at `start`. Each step changes both weights at once, by
  $w \leftarrow w - \eta \nabla E(w)$, where $\eta$ is `rate`. Give vectors as $(w_0, w_1)$.

given:
  x: [1, 2, 4]
  y: [3, 4, 9]
  start: [1, 0.5]
  rate: 0.1

vary:
  x: "[1, integer(2, 3), 4]"
  y: 2 * x + integer(-1, 3, shape=3)
  start: "[integer(-1, 2), pick([-0.5, 0.5, 1])]"
  rate: pick([0.05, 0.1])

require:
  # No entry is so small that rounding on the way would decide its figures.
  - min(abs(concatenate(gradient, first, second, best))) > 0.2

let:
  design: add_bias(x)

draw:
  n: integer(6, 20)
  d: integer(2, 4)
  data: uniform(-2, 2, shape=(n, d))
  targets: normal(0, 3, shape=n)
  weights: uniform(-1, 1, shape=d)
  pace: uniform(0.02, 0.2)
  rounds: integer(2, 8)

questions:
  error:
    ask: What is $E$ at the start?
    answer: half_mse(y, predict(design, start))
    credit: {half_mse.not_halved: 1/2}
  gradient:
    ask: What is $\nabla E$ there?
    answer: error_gradient(design, y, start, loss="half_mse")
    points: 2
    credit: {error_gradient.sign: 1/2, error_gradient.as_mse: 1/2}
  first:
    ask: What are the weights after one step?
    answer: start - rate * gradient
    mistakes:
      uphill:
        answer: start + rate * gradient
        title: stepped up the gradient
        says: "{got} comes from adding the gradient, which points uphill. Subtract it."
        hint: Work out E at your new weights, and compare it with E at the start.
      no_rate:
        answer: start - gradient
        title: left out the learning rate
        says: "{got} comes from subtracting the whole gradient. Multiply it by η first."
        hint: Check that you have used every part of the update rule.
      one_at_a_time:
        answer: |
          start - rate * [gradient[0], gradient[1] - rate * gradient[0] * mean(x)]
        title: updated the weights one at a time
        says: "{got} comes from changing w₀ and then using it for w₁'s gradient. Find the whole
          gradient from the old weights, then update both together."
        hint: Do one step by hand from the stated update rule, and compare.
  second:
    ask: What are they after a second step?
    answer: gradient_descent(design, y, first, rate, 1, loss="half_mse")
    points: 2
    credit: {gradient_descent.as_mse: 1/2}
    mistakes:
      old_gradient:
        answer: first - rate * gradient
        title: used the first gradient again
        says: "{got} comes from using the first gradient again. Find it afresh at the new weights."
        hint: Check at which weights you worked out the gradient.
  error_after:
    ask: What is $E$ after those two steps?
    answer: half_mse(y, predict(design, second))
  best:
    ask: Which weights would the descent reach in the end?
    answer: least_squares(design, y)
  too_fast:
    ask: Begin again with $\eta = 1$. Is $E$ lower after one step than at the start?
    answer: half_mse(y, predict(design, start - gradient)) < error

  error_gradient:
    ask: Return the gradient of $\frac{1}{2N} \lVert Xw - y \rVert^2$. Add no column to `X`.
    implement: error_gradient(X, y, w)
    answer: error_gradient(X, y, w, loss="half_mse")
    points: 2
    credit: {error_gradient.as_mse: 1/2}
    examples:
      - error_gradient([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]], [1.0, 3.0, 2.0], [0.0, 0.5])
    tests:
      random data: error_gradient(data, targets, weights)
  descend:
    ask: Return the weights after `steps` steps from `w`, down that gradient.
    implement: descend(X, y, w, rate, steps)
    answer: gradient_descent(X, y, w, rate, steps, loss="half_mse")
    points: 2
    credit: {gradient_descent.as_mse: 1/2}
    examples:
      - descend([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]], [1.0, 3.0, 2.0], [0.0, 0.5], 0.3, 2)
    tests:
      random data: descend(data, targets, weights, pace, rounds)
