# Rodrigue et al. (2010): phi against third positions, on a gene that the paper does not have.
model: mutsel-dp
seed: 1
