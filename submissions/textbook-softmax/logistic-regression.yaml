# The sigmoid and the softmax overflow, so each fails one of its two tests (0.5 and 1).
# expected mark: 15.5
probabilities: [0.15447, 0.56218, 0.71095, 0.99184]
mirrored: 0.0081626
slope: 0.0080959
squared: 0.32071
loss: 1.4733
gradient: [0.10486, 0.82623]
stepped: [-0.45243, 0.88688]
shares: [0.85798, 0.11611, 0.025909]
