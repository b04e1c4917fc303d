# The simulation study of Rodrigue (2013), with a looser rule than the default: the extensive fit.
model: mutsel-sites
penalty: none
optimize: {tolerance: 0.01, starts: 2}
results: {report: false}
seed: 1
