# Has 2/N in the gradient: half marks for gradient, second, error_gradient and descend
# (1 lost on each). The first step and the last error are carried.
# expected mark: 9
error: 4.8333
gradient: [-4.6667, -16]
first: [1.2333, 1.8]
second: [1.2567, 1.9856]
error_after: 0.3728
best: [-0.5, 2.6429]
too_fast: No
