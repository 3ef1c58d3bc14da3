title: A decision tree for PlayTennis
intro: |
  The table records the weather on 14 days, and whether tennis was played. Grow a decision tree for
  `play` with ID3, which splits each node on the feature with the greatest information gain, until
  every leaf is pure. Give entropies and gains in bits.

  The data are from Tom Mitchell's *Machine Learning* (1997), after Ross Quinlan's "Induction of
  Decision Trees" (1986).

# Gains are small differences, so allow for entropies that were rounded to three places.
tolerance: {abs: 0.002}

given:
  days: {csv: play-tennis.csv}
  votes: [Yes, Yes, No, Yes, Yes, Yes, No, Yes, Yes, Yes]

let:
  play: days["play"]
  sunny: days["outlook"] == "sunny"

draw:
  n: integer(15, 40)
  answers: shuffle(concatenate(["Yes", "No", "No"], pick(["Yes", "No"], shape=n - 3)))
  species: pick(["ash", "birch", "elm", "oak"], shape=n)
  sizes: pick(["small", "small", "small", "medium", "medium", "large"], shape=n)

questions:
  play_entropy:
    ask: What is the entropy of `play`?
    answer: entropy(play)
  after_outlook:
    ask: What entropy is left, on average, after a split on `outlook`?
    answer: conditional_entropy(days["outlook"], play)
  gain_outlook:
    ask: What is the information gain of `outlook`?
    answer: play_entropy - after_outlook
  gain_wind:
    ask: What is the information gain of `wind`?
    answer: play_entropy - conditional_entropy(days["wind"], play)
    mistakes:
      not_subtracted:
        answer: conditional_entropy(days["wind"], play)
        title: gave the remaining entropy as the gain
        says: "{got} is the entropy that is left after the split. Subtract it from that of play."
        hint: Go through the definition step by step, to the quantity that was asked for.
  root:
    ask: The feature `humidity` gains 0.152, and `temperature` 0.029. Which feature does ID3 test at the root?
    answer: highest(outlook=gain_outlook, temperature=0.029, humidity=0.152, wind=gain_wind)
  sunny_split:
    ask: Take the sunny days alone. Which feature has the greatest gain among them?
    answer: id3_root(days["temperature", "humidity", "wind"][sunny], play[sunny], names=["temperature", "humidity", "wind"])
    options: [temperature, humidity, wind]
  leaves:
    ask: How many leaves does the finished tree have?
    answer: len(id3_rules(days, "play"))
  rainy_day:
    ask: Does the tree predict play on a hot day with rain, normal humidity and a strong wind?
    answer: id3_predict(days, "play", ["rain", "hot", "normal", "strong"]) == "Yes"
  forest:
    ask: For another day, the ten trees of a forest cast the `votes`. What is its confidence in Yes?
    answer: forest_confidence(votes, "Yes")

  entropy:
    ask: Return the entropy of an array of labels, in bits. There may be any number of classes.
    implement: entropy(labels)
    answer: entropy(labels)
    points: 2
    tolerance: {abs: 1e-6}
    examples:
      - entropy(["a", "a", "a", "b"])
      - entropy(["a", "a"])
    tests:
      two classes: entropy(answers)
      more classes: entropy(species)
  information_gain:
    ask: Return the gain, in bits, of a split with one branch for each value of the feature.
    implement: information_gain(feature, labels)
    answer: information_gain(feature, labels)
    points: 2
    tolerance: {abs: 1e-6}
    examples:
      - information_gain(["p", "p", "p", "q", "q"], ["a", "a", "b", "b", "b"])
    tests:
      random data: information_gain(sizes, answers)
