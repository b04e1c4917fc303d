# Rodrigue et al. (2010): Bayes factors. papers/fitting.py names the models.
seed: 1
