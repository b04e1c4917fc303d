# Rodrigue et al. (2010): logos, distributions of S, and phi against third positions.
model: mutsel-dp
seed: 1
