title: Nearest neighbours for loan applications
intro: |
  Each row of $X$ holds a past customer's age in years and monthly income in euros, and $y$ says
  how their loan ended. The customers are numbered from 1. Classify a new applicant by the
  Euclidean distance to them.

  To standardise a feature, subtract its mean and divide by its standard deviation, which here
  has $N$ in its denominator. The confidence in a class is $\sigma(1 / D)$, where $\sigma$ is the
  sigmoid and $D$ sums the distances to those of the $k$ nearest neighbours that are in that class.

given:
  X:
    - [23, 2100]
    - [27, 3400]
    - [36, 1500]
    - [42, 3900]
    - [50, 2700]
    - [58, 3100]
  y: [defaulted, defaulted, defaulted, repaid, repaid, repaid]
  applicant: [46, 2200]

vary:
  X: shuffle(X + integer(-2, 2, shape=(6, 2)) * [1, 100])
  y: shuffle(["repaid", "defaulted"])[where(X[:, 0] < 39, 0, 1)]
  applicant: applicant + integer(-2, 2, shape=2) * [1, 100]
require:
  # Rounding must not reorder the neighbours.
  - min(ranked[1:4] - ranked[:3]) > 0.08
  - raw_prediction != prediction

let:
  ranked: sort(euclidean(Z, z_applicant))

draw:
  n: integer(15, 30)
  d: integer(2, 4)
  units: 10 ** uniform(-1, 2, shape=d)
  measured: normal(3, 1, shape=(n, d)) * units
  newly_measured: normal(3, 1, shape=(7, d)) * units
  points: uniform(-2, 2, shape=(n, d))
  new_points: uniform(-2, 2, shape=(8, d))
  new_point: uniform(-2, 2, shape=d)
  two_classes: shuffle(arange(n) % 2)
  three_classes: shuffle(arange(n) % 3)
  odd: pick([3, 5, 7])
  even: pick([4, 6])
  either: integer(0, 1)

questions:
  raw_prediction:
    ask: Without standardising, which class does 3-NN predict for the applicant?
    answer: knn_predict(X, y, applicant, 3)
    options: [repaid, defaulted]
  Z:
    ask: Standardise $X$, and give the resulting matrix.
    answer: standardise(X)
    points: 2
    tolerance: {abs: 0.01}
    credit: {standardise.other_divisor: 1/2}
  z_applicant:
    ask: Put the applicant on the same scale, with the means and standard deviations of $X$.
    answer: standardise(applicant, by=X)
    tolerance: {abs: 0.01}
    credit: {standardise.other_divisor: 1/2}
  neighbours:
    ask: On that scale, which three customers are nearest? Give their numbers, the nearest first.
    answer: nearest(Z, z_applicant, 3) + 1
    # Dividing by N − 1 shrinks every distance alike.
    acknowledge: [coincidence]
    mistakes:
      from_zero:
        answer: nearest(Z, z_applicant, 3)
        title: numbered the customers from 0
        says: These are the right customers, counted from 0. The exercise numbers them from 1.
        hint: Read again how the customers are numbered.
        credit: 1/2
  prediction:
    ask: Which class does 3-NN predict now?
    answer: majority(y[neighbours - 1])
    options: [repaid, defaulted]
  confidence:
    ask: On that scale and with $k = 3$, what is the confidence in *repaid*?
    answer: knn_confidence(Z, y, z_applicant, 3, "repaid")
    tolerance: {abs: 0.002}

  standardise:
    ask: Return the matrix `new`, standardised with the means and standard deviations of `train`.
    implement: standardise(train, new)
    answer: standardise(new, by=train)
    points: 2
    examples:
      - standardise([[1.0, 10.0], [5.0, 30.0]], [[3.0, 40.0], [7.0, 15.0], [2.0, 20.0]])
    tests:
      random data: standardise(measured, newly_measured)
  knn_predict:
    ask: |
      Return the predicted class of each row of `queries`. Classes are 0, 1, 2 and so on. Use the
      features as they are. If the vote is tied, choose the tied class that has the nearest member.
    implement: knn_predict(X, y, queries, k)
    answer: knn_predict(X, y, queries, k, ties="nearest")
    points: 4
    forbid: [sklearn]
    examples:
      - knn_predict([[0.0], [1.0], [3.0], [4.5], [6.0]], [0, 0, 1, 0, 1], [[2.6], [5.0]], 3)
    tests:
      clear votes: knn_predict(points, two_classes, new_points, odd)
      tied votes: knn_predict(points, three_classes, new_points, even)
  knn_confidence:
    ask: |
      Return the confidence in the class `label` for one query, using the features as they are.
      At least one of the `k` nearest neighbours is in that class.
    implement: knn_confidence(X, y, query, k, label)
    answer: knn_confidence(X, y, query, k, label)
    points: 2
    forbid: [sklearn]
    examples:
      - knn_confidence([[0.0, 1.0], [3.0, 4.0], [2.0, 0.0], [6.0, 6.0]], [1, 1, 0, 1], [0.0, 0.0], 3, 1)
    tests:
      random data: knn_confidence(points, two_classes, new_point, odd, either)
