# Everything is right.
# expected mark: 13
objective: 16.6
unpenalised: [0.375, -1.625, 2.625]
sparse: [0, -1.025, 2.025]
kept: 2
shrunk: [0.17045, -0.73864, 1.1932]
all_removed: 5.25
