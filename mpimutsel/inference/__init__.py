"""Ways to fit a model, each a state and a step."""
