# Rodrigue et al. (2010): phi against third positions. Also the model that Rodrigue (2013) only suggests for PB2.
model: mutsel-dp
seed: 1
