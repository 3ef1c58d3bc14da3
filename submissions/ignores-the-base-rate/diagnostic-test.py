def posterior(prevalence, sensitivity, specificity):
    return sensitivity / (sensitivity + 1 - specificity)


def update(priors, likelihoods):
    return priors * likelihoods / (priors @ likelihoods)
