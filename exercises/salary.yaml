title: Salary from course marks
intro: |
  The table holds made-up records of 20 graduates: their marks in two courses, and their
  starting salary in thousands. Fit the model

  $$\text{salary} \approx w_0 + w_1 \cdot \text{maths} + w_2 \cdot \text{programming}$$

  by least squares. The design matrix $X$ has a row for each graduate: a 1, then the two marks.
  The salaries are $y$. Use a computer for the arithmetic.

given:
  graduates: {csv: salary.csv}
  new: [72, 58]

vary:
  new: integer(45, 95, shape=2)

require:
  - abs(new[0] - new[1]) >= 10

let:
  marks: graduates["maths", "programming"]
  earned: graduates["salary"]
  design: add_bias(marks)
  fitted: predict(design, weights)

draw:
  n: integer(8, 30)
  d: integer(1, 4)
  data: uniform(-2, 2, shape=(n, d))
  targets: normal(3, 2, shape=n)
  guesses: targets + normal(0.3, 1, shape=n)

questions:
  xtx:
    ask: What is $X^\top X$?
    answer: gram(design)
    tolerance: {dp: 0}
  xty:
    ask: What is $X^\top y$?
    answer: moments(design, earned)
    tolerance: {sf: 4}
  weights:
    ask: With the pseudo-inverse $X^+ = (X^\top X)^{-1} X^\top$, what is $(w_0, w_1, w_2) = X^+ y$?
    answer: pseudo_inverse(design) @ earned
    accept: inverse(xtx) @ xty
    points: 2
    credit: {add_bias.other_end: 1/2}
  salary:
    ask: What salary does the model predict for a graduate with the marks {{ new }}?
    answer: predict(new, weights[1:], weights[0])
    accept: 1000 * predict(new, weights[1:], weights[0])
  typical_error:
    ask: What is the model's root mean squared error on the 20 graduates, in thousands?
    answer: rmse(earned, fitted)
  explained:
    ask: What is its $R^2$?
    answer: r2(earned, fitted)

  pseudo_inverse:
    ask: Return $X^+$ for a matrix with independent columns. You may invert a square matrix.
    implement: pseudo_inverse(X)
    answer: pseudo_inverse(X)
    forbid: [numpy.linalg.pinv, numpy.linalg.lstsq, scipy.linalg.pinv, scipy.linalg.lstsq]
    points: 2
    examples:
      - pseudo_inverse([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]])
    tests:
      random data: pseudo_inverse(data)
  fit:
    ask: Return the least-squares model as a pair `(w, b)`. `X` has no column of ones.
    implement: fit(X, y)
    answer: (least_squares(add_bias(X), y)[1:], least_squares(add_bias(X), y)[0])
    forbid: [sklearn, statsmodels]
    points: 2
    mistakes:
      through_origin:
        answer: (least_squares(X, y), 0.0)
        title: fitted no bias
        says: "{got} comes from a fit through the origin. Add a column of ones: its weight is b."
        hint: Try your function on a line that does not pass through the origin.
    examples:
      - fit([[0.0], [1.0], [2.0]], [1.0, 3.0, 5.0])
    tests:
      random data: fit(data, targets)
  r_squared:
    ask: Return $R^2$ for the targets `y` and their predictions.
    implement: r_squared(y, predicted)
    answer: r2(y, predicted)
    forbid: [sklearn]
    examples:
      - r_squared([1.0, 2.0, 6.0], [2.0, 2.0, 5.0])
    tests:
      random data: r_squared(targets, guesses)
