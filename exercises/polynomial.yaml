title: Curves from a linear model
intro: |
  A camera records a thrown ball at the times $t$: its `height`, and how far it has gone `along`
  the ground. A model that is linear in its weights can still fit a curve, if its features are
  $1, t, t^2, \ldots$ Always give features and weights in that order. Use a computer for the fits.

given:
  t: [0, 0.5, 1, 1.5, 2, 2.5]
  height: [1.9, 6.6, 9.3, 8.7, 6.5, 1.1]
  along: [0.4, 3.8, 8.3, 11.7, 16.2, 19.6]
  later: 1.8

vary:
  height: round(2 + uniform(12, 14) * t - 4.9 * t**2 + uniform(-0.6, 0.6, shape=6), 1)
  later: pick([0.8, 1.2, 1.8, 2.2])

require:
  - curve_error > 0.01

draw:
  n: integer(8, 20)
  inputs: uniform(-2, 2, shape=n)
  targets: normal(0, 3, shape=n)
  power: integer(2, 4)
  d: integer(2, 4)
  k: integer(2, 3)
  data: uniform(-2, 2, shape=(n, d))
  weights: uniform(-1, 1, shape=(d, k))
  biases: uniform(-1, 1, shape=k)

questions:
  features:
    ask: What are the features of $t = {{ later }}$ for a polynomial of degree 3?
    answer: polynomial(later, 3)
  line_error:
    ask: What is the mean squared error of the least-squares straight line for the height?
    answer: mse(height, polynomial(t, 1) @ least_squares(polynomial(t, 1), height))
  curve:
    ask: What are the weights of the least-squares polynomial of degree 2?
    answer: least_squares(polynomial(t, 2), height)
    points: 2
    credit: {polynomial.descending: 1/2}
  curve_error:
    ask: What is its mean squared error?
    answer: mse(height, polynomial(t, 2) @ curve)
  estimate:
    ask: What height does it predict at $t = {{ later }}$?
    answer: polynomial(later, 2) @ curve
  exact_degree:
    ask: What is the least degree that can pass exactly through any six heights at these times?
    answer: len(t) - 1
    mistakes:
      weights:
        answer: len(t)
        title: counted the weights for the degree
        says: "{got} is the number of weights needed. One is the constant, so the degree is one less."
        hint: Ask which degree you need for just two points.
  both:
    ask: |
      Fit both outputs at once, with degree 2. What is the $3 \times 2$ matrix of weights, with a
      column for the height and then one for the distance along the ground?
    answer: least_squares(polynomial(t, 2), columns(height, along))
    tolerance: {dp: 2}

  polynomial:
    ask: Return the matrix with the columns $1, x, \ldots, x^{\text{degree}}$.
    implement: polynomial(x, degree)
    answer: polynomial(x, degree)
    examples:
      - polynomial([2.0, 3.0], 2)
    tests:
      random data: polynomial(inputs, power)
  fit_polynomial:
    ask: Return the weights of the least-squares polynomial, the constant first.
    implement: fit_polynomial(x, y, degree)
    answer: least_squares(polynomial(x, degree), y)
    tolerance: {rel: 1e-4, abs: 1e-6}
    points: 2
    credit: {polynomial.descending: 1/2}
    examples:
      - fit_polynomial([0.0, 1.0, 2.0, 3.0], [1.0, 6.0, 17.0, 34.0], 2)
    tests:
      random data: fit_polynomial(inputs, targets, power)
  predict_outputs:
    ask: |
      Return the predictions, with a row for each row of `X` and a column for each output. `W` has
      a column of weights, and `b` a bias, for each output.
    implement: predict_outputs(X, W, b)
    answer: predict(X, W, b)
    examples:
      - predict_outputs([[1.0, 2.0], [0.0, 1.0], [3.0, 0.0]], [[1.0, 0.0], [2.0, -1.0]], [0.5, 4.0])
    tests:
      random data: predict_outputs(data, weights, biases)
