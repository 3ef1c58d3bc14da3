# expected mark: 11
mu: [9.8, 4.6]
Sigma: [[5.76, 3.12], [3.12, 4.24]]
correlation: 0.6313
length_density: 0.1092
joint_density: 0.01454
