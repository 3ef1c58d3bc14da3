# Everything is right.
# expected mark: 12
features: [1, 2.2, 4.84, 10.648]
line_error: 8.1421
curve: [2.2607, 11.786, -4.55]
curve_error: 0.091155
estimate: 6.1689
exact_degree: 5
both: [[2.2607, 0.24286], [11.786, 7.8057], [-4.55, 0]]
