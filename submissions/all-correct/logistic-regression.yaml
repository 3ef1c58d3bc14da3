# Everything is right.
# expected mark: 17
probabilities: [0.052154, 0.58662, 0.90888, 0.9734]
mirrored: 0.026597
slope: 0.02589
squared: 0.28236
loss: 1.0774
gradient: [0.13026, 0.60674]
stepped: [-0.36513, 0.99663]
shares: [0.17973, 0.014753, 0.80551]
