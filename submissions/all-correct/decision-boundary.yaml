# Everything is right.
# expected mark: 11
signs: [-1, -1, 1, -1, 1, 1, 1]
loss: 0.28571
line: [2, -2.5]
distance: 2.9069
better: [-12.6, 2.4, 1.2]
