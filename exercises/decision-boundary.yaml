title: Drawing a decision boundary
intro: |
  Each row of $X$ is a point $(x_1, x_2)$, and $y$ holds its class. A linear classifier predicts
  class 1 where the score $w^\top x + b$ is above zero, and class 0 elsewhere. Sketch the points.

given:
  X:
    - [1, 1]
    - [2, 3]
    - [4, 1]
    - [3, 6]
    - [5, 4]
    - [6, 6]
    - [7, 3]
  y: [0, 0, 0, 1, 1, 1, 1]
  w: [3, -2]
  b: -5
  point: [2, 5]

vary:
  X: X + integer(-1, 1, shape=(7, 2))
  w: "[integer(3, 5), pick([-2, -4])]"
  b: integer(-7, -3)
  point: "[integer(1, 3), integer(5, 8)]"

require:
  - w[0] != -w[1]
  - min(abs(scores)) > 0 and loss > 0
  - predict(point, w, b) < 0

let:
  scores: predict(X, w, b)

draw:
  n: integer(10, 25)
  d: integer(2, 3)
  cloud: uniform(-2, 2, shape=(n, d))
  direction: unit_vector(normal(0, 1, shape=d))
  classes: step(cloud @ direction - median(cloud @ direction) - 1e-6)
  # A gap between the classes lets the perceptron finish soon. The shift makes a bias necessary.
  apart: cloud + outer(classes - 0.5, direction) + 3 * direction
  data: uniform(-2, 2, shape=(n, d))
  weights: uniform(-2, 2, shape=d)
  bias: uniform(-1, 1)

questions:
  signs:
    ask: For the given $w$ and $b$, what is the sign of each point's score, as 1 or −1?
    answer: sign(scores)
  loss:
    ask: What is that classifier's 0-1 loss?
    answer: zero_one_loss(y, step(signs))
  line:
    ask: Write its boundary as $x_2 = m x_1 + c$. What is $(m, c)$?
    answer: boundary(w, b)
  distance:
    ask: How far is the point {{ point }} from that boundary?
    answer: abs(boundary_distance(point, w, b))
    accept: boundary_distance(point, w, b)
  better:
    ask: Give any $(b, w_1, w_2)$ that classifies all seven points rightly, with none on the boundary.
    answer: separator(add_bias(X), y)
    condition: separates(X, y, value[1:], value[0])
    meaning: any classifier that puts every point strictly on its own side
    points: 2

  loss_of:
    ask: Return the 0-1 loss of the classifier $(w, b)$.
    implement: loss_of(X, y, w, b)
    answer: zero_one_loss(y, step(predict(X, w, b)))
    points: 2
    examples:
      - loss_of([[1.0], [2.0], [-1.0], [3.0]], [1, 1, 0, 0], [1.0], 0.0)
    tests:
      random data: loss_of(data, classes, weights, bias)
      a score of exactly zero: loss_of([[2.0], [2.25], [1.0], [0.5]], [0, 1, 1, 0], [1.0], -2.0)
  separate:
    ask: |
      Return any pair `(w, b)` that classifies every row rightly, with none on the boundary. There
      always is one. You could use the perceptron: while some row $x$ is not on its own side, add
      $t x$ to $w$ and $t$ to $b$, where $t$ is 1 for class 1 and −1 for class 0.
    implement: separate(X, y)
    answer: (separator(add_bias(X), y)[1:], separator(add_bias(X), y)[0])
    condition: separates(X, y, value[0], value[1])
    meaning: any classifier that puts every row strictly on its own side
    forbid: [sklearn]
    points: 3
    examples:
      - separate([[1.0, 0.0], [2.0, 1.0], [4.0, 1.0], [5.0, 3.0]], [0, 0, 1, 1])
    tests:
      random data: separate(apart, classes)
