title: Estimating the density of waiting times
intro: |
  A passenger noted how many minutes she waited for the bus on ten `weekdays` and four `sundays`.

  A histogram's bin includes its left edge but not its right one, except that the last includes
  both. A kernel estimate with bandwidth $h$ is
  $\hat p(t) = \frac{1}{Nh} \sum_i K\left(\frac{t - x_i}{h}\right)$. The Parzen window has
  $K(u) = 1$ for $|u| \le \frac12$ and 0 elsewhere. The Gaussian kernel is the standard normal density.

tolerance: {rel: 0.01}

given:
  weekdays: [0.7, 1.6, 2.0, 2.8, 3.3, 3.9, 4.6, 5.8, 7.1, 10.4]
  edges: [0, 2, 4, 8, 12]
  sundays: [4, 7, 8, 13]

vary:
  # One wait always lies on an edge.
  weekdays: >
    sort(concatenate(integer([2, 2, 22, 42, 42, 82], [18, 18, 38, 58, 78, 118]) / 10, 2,
    integer(2, 98, shape=3) / 10))
  sundays: integer([2, 6, 8, 11], [5, 7, 10, 15])

draw:
  n: integer(10, 40)
  sample: uniform(0, 10, shape=n)
  cuts: concatenate(0, uniform([1, 4, 7], [3, 6, 9]), 10)
  whole_minutes: concatenate(integer(0, 10, shape=n), 2, 10)
  places: uniform(0, 10, shape=5)
  width: uniform(0.4, 2.5)

questions:
  heights:
    ask: Estimate the weekday density by a histogram with the given `edges`. List its four heights.
    answer: histogram_density(weekdays, edges)
    points: 2
  between:
    ask: By that histogram, what is the probability of waiting between 3 and 6 minutes?
    answer: heights[1] * (4 - 3) + heights[2] * (6 - 4)
    mistakes:
      heights_added:
        answer: heights[1] + heights[2]
        title: added densities as if they were probabilities
        says: "{got} is the sum of two heights. A probability is an area, so multiply each height
          by the length of the interval that lies under it."
        hint: Which feature of a density's graph is a probability?
  parzen:
    ask: Estimate the weekday density at $t = 3.25$ with a Parzen window and $h = 3.2$.
    answer: kde(weekdays, 3.25, 3.2, kernel="parzen")
  gaussian:
    ask: Estimate the Sunday density at $t = 8$ with a Gaussian kernel and $h = 2$.
    answer: kde(sundays, 8, 2)
    points: 2
  narrower:
    ask: What does a much smaller bandwidth do to the estimate? Choose all that apply.
    options: [more peaks, more variance, more bias, a smaller total area]
    answer: [more peaks, more variance]

  histogram_density:
    ask: Return the height of each bin. The bins may differ in width, and they hold every value.
    implement: histogram_density(x, edges)
    answer: histogram_density(x, edges)
    points: 2
    tolerance: {rel: 1e-6, abs: 1e-9}
    examples:
      - histogram_density([0.5, 1.5, 2.5, 3.5, 5.0], [0.0, 2.0, 6.0])
    tests:
      random data: histogram_density(sample, cuts)
      values on the edges: histogram_density(whole_minutes, [0, 2, 5, 10])
  kde:
    ask: Return the Gaussian kernel estimate from the sample `x`, at each of the `points`.
    implement: kde(x, points, h)
    answer: kde(x, points, h)
    points: 2
    tolerance: {rel: 1e-6, abs: 1e-9}
    examples:
      - kde([0.0, 1.0, 3.0], [1.0, 2.0], 0.5)
    tests:
      random data: kde(sample, places, width)
