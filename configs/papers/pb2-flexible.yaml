# Rodrigue (2013): one profile per site, under a fitted prior. The simulation study draws from this run.
model: mutsel-flexible
seed: 1
