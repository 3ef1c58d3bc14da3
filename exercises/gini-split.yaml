title: Splitting a numeric feature by Gini impurity
intro: |
  Eight machines ran at the temperatures $x$, and $y$ says how each one fared. A set whose classes
  have the shares $p_c$ has the Gini impurity $G = 1 - \sum_c p_c^2$. A threshold $t$ splits a set
  into $x \le t$ and $x > t$. The split's impurity is that of its two branches, each weighted by
  its share of the instances.

python: gini.py

given:
  x: [41, 47, 52, 58, 63, 70, 76, 85]
  y: [fine, fine, fine, failed, fine, fine, failed, failed]

vary:
  x: x + integer(-2, 2, shape=8)
  y: shuffle(y)
require:
  - 0 < lowest_impurity < at_55 - 0.02
  - decrease > 0.02

draw:
  n: integer(12, 30)
  species: pick(["ash", "elm", "oak"], shape=n)
  feature: shuffle(arange(60))[:n]
  classes: shuffle(arange(n) % 2)
  cut: sort(feature)[integer(2, n - 4)]

questions:
  impurity:
    ask: What is the Gini impurity of all eight machines?
    answer: gini(y)
  at_55:
    ask: What is the impurity of the split at $t = 55$?
    answer: split_gini(x, y, 55)
    tolerance: {abs: 0.002}
  decrease:
    ask: By how much does that split lower the impurity?
    answer: impurity - at_55
    tolerance: {abs: 0.002}
  threshold:
    ask: Give a threshold whose split has the lowest impurity.
    answer: best_threshold(x, y)
    points: 2
    condition: close(split_gini(x, y, value), split_gini(x, y, answer), abs=1e-9)
    meaning: a threshold whose split has the lowest impurity
  lowest_impurity:
    ask: What is the impurity of that split?
    answer: split_gini(x, y, threshold)
    tolerance: {abs: 0.002}

  gini:
    ask: Return the Gini impurity of an array of labels. There may be any number of classes.
    implement: gini(labels)
    answer: gini(labels)
    examples:
      - gini(["a", "a", "a", "b"])
    tests:
      random labels: gini(species)
  split_gini:
    ask: Return the impurity of the split at `t`. Neither branch is empty.
    implement: split_gini(x, labels, t)
    answer: split_gini(x, labels, t)
    points: 2
    examples:
      - split_gini([1.0, 2.0, 3.0, 4.0, 5.0], [0, 0, 1, 0, 1], 2.5)
    tests:
      a threshold between two values: split_gini(feature, classes, cut + 0.5)
      a threshold at a value: split_gini(feature, classes, cut)
  best_threshold:
    ask: Return a threshold whose split has the lowest impurity. `x` is not sorted.
    implement: best_threshold(x, labels)
    answer: best_threshold(x, labels)
    points: 2
    condition: close(split_gini(x, labels, value), split_gini(x, labels, answer), abs=1e-9)
    meaning: a threshold whose split has the lowest impurity
    examples:
      - best_threshold([4.0, 1.0, 6.0, 2.0], [1, 0, 1, 0])
    tests:
      random data: best_threshold(feature, classes)
