# expected mark: 12
ill: 0.3233
missed: 0.005775
clinic: 0.372
prior_odds: 0.03413
ratio: 14
twice: 0.8699
