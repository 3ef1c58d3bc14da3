title: Fitting a Gaussian to two features
intro: |
  Each row of $X$ holds the length and the width of one leaf, in centimetres. Fit a Gaussian to
  them by maximum likelihood, so that the covariance matrix has $N$ in its denominator.

given:
  X: [[6, 2], [8, 5], [9, 4], [11, 7], [13, 6]]
  leaf: [11, 4]

vary:
  X: X + integer(-1, 1, shape=(5, 2))
  leaf: round(mean(X, axis=0)) + [pick([1, 2]), -1]
require:
  - 0.5 < correlation < 0.88

draw:
  n: integer(8, 30)
  d: integer(2, 4)
  mixing: uniform(-1, 1, shape=(d, d))
  location: uniform(-3, 3, shape=d)
  data: normal(shape=(n, d)) @ mixing + location
  nearby: location + uniform(-1, 1, shape=d)

questions:
  mu:
    ask: What is the mean vector $\mu$?
    answer: mean(X, axis=0)
  Sigma:
    ask: What is the covariance matrix $\Sigma$?
    answer: covariance(X)
    accept: (X - mu).T @ (X - mu) / len(X)
    points: 2
    credit: {covariance.other_divisor: 1/2}
  correlation:
    ask: What correlation between length and width does $\Sigma$ imply?
    answer: Sigma[0, 1] / sqrt(Sigma[0, 0] * Sigma[1, 1])
    tolerance: {abs: 0.005}
    # Dividing by N − 1 cancels out here.
    acknowledge: [coincidence]
    mistakes:
      variances:
        answer: Sigma[0, 1] / (Sigma[0, 0] * Sigma[1, 1])
        title: divided a covariance by the variances
        says: "{got} comes from dividing by the two variances. A correlation divides by the two
          standard deviations, which are their square roots."
        hint: A correlation has no unit. Has yours?
  length_density:
    ask: Taking length alone, what density does the fit give to the length of the new `leaf`?
    answer: gaussian_density(leaf[0], mu[0], Sigma[0, 0])
    tolerance: {rel: 0.01}
  joint_density:
    ask: What density does it give to the new leaf's length and width together?
    answer: gaussian_density(leaf, mu, Sigma)
    points: 2
    tolerance: {rel: 0.02}

  fit_gaussian:
    ask: Return the pair `(mu, Sigma)` for a matrix with one row for each instance.
    implement: fit_gaussian(X)
    answer: gaussian_fit(X)
    points: 2
    examples:
      - fit_gaussian([[0.0, 1.0], [2.0, 1.0], [4.0, 4.0]])
    tests:
      random data: fit_gaussian(data)
  density:
    ask: Return the density at the vector `x` of the Gaussian with this mean and covariance matrix.
    implement: density(x, mu, Sigma)
    answer: gaussian_density(x, mu, Sigma)
    points: 2
    forbid: [scipy.stats]
    examples:
      - density([1.0, 0.0], [0.0, 0.0], [[2.0, 1.0], [1.0, 2.0]])
    tests:
      random Gaussians: density(nearby, location, mixing.T @ mixing + 0.5 * identity(d))
