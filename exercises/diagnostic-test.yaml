title: What a positive test means
intro: |
  A screening test looks for a disease. The *prevalence* is the share of people who have the
  disease. The *sensitivity* is the probability that the test is positive for someone who has it,
  and the *specificity* is the probability that it is negative for someone who does not.

  Give each probability as a number between 0 and 1.

tolerance: {rel: 0.01}

given:
  prevalence: 0.03
  sensitivity: 0.9
  specificity: 0.94

vary:
  prevalence: integer(20, 60) / 1000
  sensitivity: integer(80, 92) / 100
  specificity: integer(93, 96) / 100

draw:
  base_rate: uniform(0.01, 0.3)
  hit_rate: uniform(0.7, 0.99)
  clear_rate: uniform(0.7, 0.99)
  m: integer(2, 5)
  weights: uniform(0.1, 1, shape=m)
  chances: uniform(0.05, 0.95, shape=m)

questions:
  ill:
    ask: Someone picked at random tests positive. What is the probability that they have the disease?
    answer: posterior(prevalence, sensitivity, specificity)
    points: 2
  missed:
    ask: Someone else tests negative. What is the probability that they have it all the same?
    answer: posterior(prevalence, sensitivity, specificity, result="negative")
  clinic:
    ask: At a specialist clinic, 40% of the patients have the disease. What share will test positive?
    answer: evidence(0.4, sensitivity, specificity)
  prior_odds:
    ask: Back in the general population, what are the odds in favour of the disease, as one number?
    answer: odds(prevalence)
  ratio:
    ask: What is the likelihood ratio of a positive result?
    answer: likelihood_ratio(sensitivity, specificity)
  twice:
    ask: |
      Someone picked at random tests positive twice. The two results are independent, given whether
      the person has the disease. What is the probability that they have it?
    answer: from_odds(prior_odds * ratio ** 2)
    points: 2
    tolerance: {abs: 0.002}
    mistakes:
      doubled:
        answer: from_odds(prior_odds * ratio * 2)
        title: doubled the likelihood ratio for two tests
        says: "{got} comes from doubling the likelihood ratio. Each result multiplies the odds by
          the ratio, so two results multiply them by its square."
        hint: Update the odds for the first result, and then for the second.
      squared:
        answer: posterior(prevalence, sensitivity, specificity) ** 2
        title: squared the posterior for two tests
        says: "{got} is the square of the probability after one test. A second positive result
          makes the disease more likely, not less: use the first posterior as the new prior."
        hint: Update the odds for the first result, and then for the second.

  posterior:
    ask: Return the probability of the disease after one positive test.
    implement: posterior(prevalence, sensitivity, specificity)
    answer: posterior(prevalence, sensitivity, specificity)
    points: 2
    tolerance: {rel: 1e-6}
    examples:
      - posterior(0.2, 0.9, 0.7)
    tests:
      random tests: posterior(base_rate, hit_rate, clear_rate)
  update:
    ask: |
      Exactly one of several diagnoses is true. Given each one's prior, and the probability of a
      symptom under each, return the vector of their posteriors once the symptom is seen.
    implement: update(priors, likelihoods)
    answer: bayes(priors, likelihoods)
    points: 2
    tolerance: {rel: 1e-6}
    examples:
      - update([0.5, 0.3, 0.2], [0.1, 0.5, 1.0])
    tests:
      random diagnoses: update(weights / sum(weights), chances)
