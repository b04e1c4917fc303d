"""The parts of a Bayesian model, each with its state, its prior and its moves."""
