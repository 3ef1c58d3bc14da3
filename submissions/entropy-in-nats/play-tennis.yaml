# expected mark: 6
play_entropy: 0.652
after_outlook: 0.481
gain_outlook: 0.171
gain_wind: 0.033
root: outlook
sunny_split: humidity
leaves: 5
rainy_day: No
forest: 0.8
