# expected mark: 7
ill: 0.943
missed: 0.152
clinic: 0.362
prior_odds: 0.0299
ratio: 16.6
twice: 0.892
