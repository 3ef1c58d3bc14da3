def posterior(prevalence, sensitivity, specificity):
    true_positives = prevalence * sensitivity
    false_positives = (1 - prevalence) * (1 - specificity)
    return true_positives / (true_positives + false_positives)


def update(priors, likelihoods):
    joint = priors * likelihoods
    return joint / joint.sum()
