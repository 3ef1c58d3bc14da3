# expected mark: 8
mu: [9.0, 4.6]
Sigma: [[7.5, 5.5], [5.5, 6.3]]
correlation: 0.8
length_density: 0.112
joint_density: 0.0115
