# Rodrigue (2013): one profile per site, under a flat prior.
model: mutsel-rigid
seed: 1
