# expected mark: 15
raw_prediction: defaulted
Z: [[0.9144, -0.07956], [-1.095, 0.5171], [0.2962, 1.472], [-1.404, -0.7956], [-0.09015, -1.631], [1.378, 0.5171]]
z_applicant: [0.4508, -0.7956]
neighbours: [1, 5, 6]
prediction: repaid
confidence: 0.6002
