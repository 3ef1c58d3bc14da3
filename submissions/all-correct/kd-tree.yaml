# expected mark: 11
levels: [7, 1, 2, 4, 6, 5, 3]
first_guess: 7
visited: [7, 1, 6, 2, 5, 3]
nearest_point: 2
worst_case: few points and many features
