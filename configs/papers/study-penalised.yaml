# The simulation study of Rodrigue (2013), with a looser rule than the default: a penalised fit, which it lacks.
model: mutsel-sites
penalty: {dirichlet: 0.1}
optimize: {tolerance: 0.01, starts: 2}
results: {report: false}
seed: 1
