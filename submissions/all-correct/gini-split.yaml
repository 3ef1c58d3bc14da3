# expected mark: 11
impurity: 0.4688
at_55: 0.3667
decrease: 0.1021
threshold: 51
lowest_impurity: 0.2083
