# Rodrigue (2013): the extensive parameterization, by gradients where the paper anneals.
model: mutsel-sites
penalty: none
seed: 1
