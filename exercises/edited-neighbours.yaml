title: Editing the training set of a nearest-neighbour classifier
intro: |
  Nine machine parts have the lengths $x$ in millimetres and the labels $y$. Some labels
  may be wrong. Wilson's editing classifies each part by its $k$ nearest **other** parts, and
  afterwards removes all those that were misclassified.

given:
  x: [14, 17, 22, 28, 37, 53, 61, 65, 78]
  y: [good, good, faulty, good, good, faulty, faulty, good, faulty]
  query: 23

vary:
  x: cumulative_sum(shuffle([3, 4, 5, 6, 8, 9, 11, 13, 16])) + 10
  y: shuffle(y)
  query: pick(x[not kept]) + pick([-1, 1])
require:
  - 5 <= count(kept) <= 7
  - before != after

draw:
  n: integer(20, 35)
  d: integer(1, 3)
  points: uniform(-2, 2, shape=(n, d))
  noisy: bernoulli(where(points[:, 0] > 0, 0.75, 0.25))
  odd: pick([1, 3, 5])

questions:
  before:
    ask: Before editing, which label does 1-NN give a part of length {{ query }}?
    answer: knn_predict(x, y, query, 1)
    options: [good, faulty]
  kept:
    ask: Does Wilson's editing with $k = 3$ keep each part? List Yes or No for all nine, in order.
    answer: edited_nn(x, y, 3)
    points: 2
  after:
    ask: Which label does 1-NN give the same new part after editing?
    answer: knn_predict(x[kept], y[kept], query, 1)
    options: [good, faulty]
  purpose:
    ask: Which instances does Wilson's editing tend to remove? Choose all that apply.
    options: [mislabelled ones, those where the classes overlap, those deep inside their own class]
    answer: [mislabelled ones, those where the classes overlap]

  wilson:
    ask: |
      Return one truth value for each row of `X`: `True` if Wilson's editing keeps it. The classes
      are 0 and 1, `k` is odd, and the distance is Euclidean.
    implement: wilson(X, y, k)
    answer: edited_nn(X, y, k)
    points: 3
    examples:
      - wilson([[0.0], [1.0], [2.5], [4.5], [8.0], [9.0], [10.5]], [0, 0, 1, 0, 1, 1, 1], 3)
    tests:
      noisy labels: wilson(points, noisy, odd)
