# Everything is right.
# expected mark: 13
error: 2.1667
gradient: [-1.6667, -5.3333]
first: [2.1667, 1.5333]
second: [2.1922, 1.6544]
error_after: 0.16697
best: [1.5, 1.9286]
too_fast: No
