"""What every kernel stands on: compilation, records of arrays, and vector lanes."""
