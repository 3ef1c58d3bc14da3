title: Vectors, angles and distances
intro: |
  A film service describes each viewer by a vector of ratings for four genres, from −5 (cannot
  stand it) to 5 (loves it). Three viewers have the vectors $u$, $v$ and $t$.

given:
  u: [4, -2, 1, 3]
  v: [2, 3, -1, 5]
  t: [5, -3, -2, 1]

vary:
  u: integer(1, 5, shape=4) * [1, -1, 1, 1]
  v: integer(1, 5, shape=4) * [1, 1, -1, 1]
  t: integer(1, 5, shape=4) * [1, -1, -1, 1]
require:
  - abs(product) >= 3
  - abs(angle_ut - cosine_similarity(u, t)) > 0.1

draw:
  n: integer(6, 15)
  d: integer(2, 5)
  first: uniform(-3, 3, shape=d)
  second: uniform(-3, 3, shape=d)
  rows: uniform(-3, 3, shape=(n, d))

questions:
  product:
    ask: What is the dot product $u \cdot v$?
    answer: dot(u, v)
  length_u:
    ask: What is the Euclidean length $\lVert u \rVert_2$?
    answer: norm(u)
  length_v:
    ask: What is $\lVert v \rVert_2$?
    answer: norm(v)
  cosine:
    ask: What is the cosine of the angle between $u$ and $v$?
    answer: product / (length_u * length_v)
    tolerance: {rel: 0.01}
    mistakes:
      lengths_added:
        answer: product / (length_u + length_v)
        title: added the two lengths in a cosine
        says: "{got} comes from dividing by the sum of the lengths. Divide by their product."
        hint: Check the denominator of your cosine.
  l1_norm:
    ask: What is $\lVert t \rVert_1$?
    answer: norm(t, 1)
  angle_ut:
    ask: What is the angle between $u$ and $t$, in radians?
    answer: angle(u, t)
    tolerance: {abs: 0.01}
    credit: {angle.degrees: 1/2}
  straight:
    ask: What is the Euclidean distance between $u$ and $v$?
    answer: euclidean(u, v)
  blocks:
    ask: What is the Manhattan distance between them?
    answer: manhattan(u, v)

  angle:
    ask: Return the angle between two vectors, in radians. Neither is the zero vector.
    implement: angle(a, b)
    answer: angle(a, b)
    points: 2
    tolerance: {abs: 1e-6}
    examples:
      - angle([1.0, 0.0], [2.0, 2.0])
    tests:
      random vectors: angle(first, second)
  distances:
    ask: Return a vector that holds the Euclidean distance from each row of `X` to `query`.
    implement: distances(X, query)
    answer: euclidean(X, query)
    points: 2
    examples:
      - distances([[4.0, 5.0], [1.0, 3.0], [0.0, 0.0]], [1.0, 1.0])
    tests:
      random data: distances(rows, first)
