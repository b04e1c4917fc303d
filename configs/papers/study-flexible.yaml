# The simulation study of Rodrigue (2013), with a looser rule than the default: the flexible model.
model: mutsel-flexible
mcmc: {chains: 2, min_ess: 50, max_rhat: 1.1, max_draws: 2000}
results: {report: false}
seed: 1
