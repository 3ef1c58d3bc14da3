# expected mark: 13
play_entropy: 0.9403
after_outlook: 0.6935
gain_outlook: 0.2467
gain_wind: 0.04813
root: outlook
sunny_split: humidity
leaves: 5
rainy_day: No
forest: 0.8
