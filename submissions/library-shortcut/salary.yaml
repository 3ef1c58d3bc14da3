# Calls pinv, which pseudo_inverse forbids (2) and fit allows. The salary is accepted in full units.
# expected mark: 10
xtx: [[20, 1372, 1286], [1372, 99408, 89250], [1286, 89250, 84794]]
xty: [704.9, 49354, 46006]
weights: [9.2811, 0.13885, 0.25566]
salary: 32449
typical_error: 1.2186
explained: 0.91324
