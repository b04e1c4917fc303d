# Rodrigue et al. (2010): phi against third positions, on genes that the paper does not have.
model: mutsel-dp
genetic_code: 2
stop_codons: missing
# Too short to converge. Only phi is used.
mcmc: {chains: 2, warmup: 200, draws: 100}
seed: 1
