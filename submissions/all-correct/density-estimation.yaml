# expected mark: 11
heights: [0.1, 0.1, 0.075, 0.075]
between: 0.25
parzen: 0.125
gaussian: 0.08343
narrower: [more peaks, more variance]
