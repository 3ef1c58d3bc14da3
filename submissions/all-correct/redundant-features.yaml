# Everything is right.
# expected mark: 11
independent: 2
invertible: No
weights: [0, 27, 49]
least_error: 32
idle: [-2, 2, 2]
shortest: [25.333, 1.6667, 23.667]
