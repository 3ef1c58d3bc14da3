title: Building and searching a k-d tree
intro: |
  The rows of $X$ are seven points, numbered from 1. Build a k-d tree with one point at each node.
  The root splits on the first feature, its children on the second, and so on in turn. Each node
  holds the median of its points (of two middle ones, the larger), and smaller values go left.

  A search measures the Euclidean distance to each node as it arrives there, and goes on to the
  query's side. On the way back, it enters a node's other side only if the splitting line is
  nearer to the query than the best point so far.

given:
  X: [[4, 7], [5, 1], [9, 5], [1, 8], [8, 3], [7, 9], [2, 2]]
  query: [5.3, 7.8]

vary:
  X: columns(shuffle([1, 2, 4, 5, 7, 8, 9]), shuffle([1, 2, 3, 5, 7, 8, 9]))
  query: "[pick([4.6, 4.7, 5.3, 5.4]), integer(1, 8) + 0.8]"
require:
  # Backtracking must matter, and something must be left to prune.
  - first_guess != nearest_point
  - len(visited) < 7

draw:
  n: integer(8, 20)
  d: integer(2, 3)
  full: uniform(0, 10, shape=(15, d))
  cloud: uniform(0, 10, shape=(n, d))

questions:
  levels:
    ask: List the points' numbers level by level from the root, each level from left to right.
    answer: kd_tree(X) + 1
    points: 2
    # Seven points never leave two in the middle.
    acknowledge: [coincidence]
  first_guess:
    ask: Go from the root down to a leaf, and stop. Which point on that path is nearest to the query?
    answer: kd_nearest(X, query, backtrack=False) + 1
  visited:
    ask: List the points that the whole search measures, in the order in which it first reaches them.
    answer: kd_search(X, query) + 1
    points: 2
    acknowledge: [coincidence]
  nearest_point:
    ask: Which point is the query's nearest neighbour?
    answer: kd_nearest(X, query) + 1
  worst_case:
    ask: When does a k-d tree save least over measuring the distance to every point?
    options: [many points and few features, few points and many features]
    answer: few points and many features

  kd_order:
    ask: |
      Build the tree for any number of points and features, and return the rows' **indices, counted
      from 0**, level by level and from left to right. No two rows share a value of any feature.
    implement: kd_order(X)
    answer: kd_tree(X)
    points: 4
    forbid: [scipy, sklearn]
    examples:
      - kd_order([[3.0, 1.0], [1.0, 4.0], [4.0, 2.0], [2.0, 3.0]])
    tests:
      a full tree: kd_order(full)
      any number of points: kd_order(cloud)
