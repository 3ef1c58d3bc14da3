# expected mark: 9
rent: regression
postcode: classification
shoppers: clustering
supervised: [classification, regression]
rainfall: the non-negative real numbers
tag_sets: 32
knn_bias: nearby instances have similar labels
bias_facts: [preferring shorter decision trees, allowing only linear functions, penalising large weights]
