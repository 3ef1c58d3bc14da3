title: Why the squared error?
intro: |
  Suppose that each target is a line's prediction plus noise: $y_i = w x_i + b + \varepsilon_i$.
  The $\varepsilon_i$ are independent and Gaussian, with mean 0 and standard deviation $\sigma$.
  The likelihood of a line is the product of the densities of its residuals.

  Line 1 is $(w_1, b_1)$ and line 2 is $(w_2, b_2)$. Logarithms are natural.

given:
  x: [0, 1, 2, 3, 4]
  y: [1.4, 2.1, 5.9, 6.2, 9.9]
  w1: 2
  b1: 1
  w2: 1.5
  b2: 2.5
  sigma: 1.5

vary:
  y: round(2 * x + 1.2 + uniform(-1.8, 1.8, shape=5), 1)
  sigma: pick([0.6, 0.8, 1.5, 2.5])

require:
  - abs(sse1 - sse2) > 0.5
  - best_sigma > 0.3 and abs(best_sigma - 1) > 0.1

let:
  line1: predict(x, w1, b1)
  line2: predict(x, w2, b2)

draw:
  n: integer(5, 30)
  targets: normal(0, 3, shape=n)
  guesses: targets + normal(0.5, 1.5, shape=n)
  spread: uniform(0.4, 3)

questions:
  sse1:
    ask: What is the sum of line 1's squared residuals?
    answer: sse(y, line1)
  sse2:
    ask: What is line 2's?
    answer: sse(y, line2)
  log_likelihood1:
    ask: With $\sigma = {{ sigma }}$, what is line 1's log-likelihood?
    answer: log_likelihood(y, line1, sigma)
    accept: -len(y) * log(sigma * sqrt(2 * pi)) - sse1 / (2 * sigma**2)
    points: 2
    credit: {log_likelihood.negated: 1/2}
  difference:
    ask: |
      What is line 1's log-likelihood minus line 2's? Most terms cancel, so work from your two
      sums of squares.
    answer: (sse2 - sse1) / (2 * sigma**2)
    mistakes:
      reversed:
        answer: (sse1 - sse2) / (2 * sigma**2)
        title: took a larger squared error for a larger likelihood
        says: "{got} has the wrong sign. The squared error enters the log-likelihood with a minus."
        hint: Ask yourself which of the two lines fits the data better.
        credit: 1/2
      sigma_as_variance:
        answer: (sse2 - sse1) / (2 * sigma)
        title: used σ where the variance belongs
        says: "{got} comes from dividing by 2σ. The Gaussian's exponent has 2σ²."
        hint: Check where the noise's size enters the Gaussian's formula.
  likelier:
    ask: Which line makes the data more likely?
    answer: lowest(line_1=sse1, line_2=sse2)
    accept: highest(line_1=difference, line_2=0)
  equivalent:
    ask: For a fixed $\sigma$, the line with the greatest likelihood is always the one with the least what?
    options: [absolute error, squared error, largest residual, sum of residuals]
    answer: squared error
  sigma_matters:
    ask: Could another value of $\sigma$, the same for both lines, change which is more likely?
    answer: "False"
  best_line:
    ask: Of all lines, which is the most likely? Give $(b, w)$.
    answer: least_squares(add_bias(x), y)
    credit: {add_bias.other_end: 1/2}
  best_sigma:
    ask: For that line, which $\sigma$ makes the data most likely?
    answer: noise_sigma(y, predict(x, best_line[1], best_line[0]))

  log_likelihood:
    ask: Return the log-likelihood. It must stay finite where the likelihood is too small for a float.
    implement: log_likelihood(y, predicted, sigma)
    answer: log_likelihood(y, predicted, sigma)
    forbid: [scipy.stats]
    points: 2
    examples:
      - log_likelihood([1.0, 2.0, 4.0], [1.5, 2.0, 3.0], 2.0)
    tests:
      random data: log_likelihood(targets, guesses, spread)
      a very poor fit: log_likelihood([0.0, 50.0, 3.0], [1.0, -20.0, 2.0], 0.5)
  noise_sigma:
    ask: Return the $\sigma$ that makes the targets `y` most likely, given their predictions.
    implement: noise_sigma(y, predicted)
    answer: noise_sigma(y, predicted)
    examples:
      - noise_sigma([1.0, 2.0, 4.0], [1.5, 2.0, 3.0])
    tests:
      random data: noise_sigma(targets, guesses)
