# expected mark: 12
product: -6
length_u: 4.359
length_v: 5.099
cosine: -0.27
l1_norm: 14
angle_ut: 0.9358
straight: 7.55
blocks: 13
