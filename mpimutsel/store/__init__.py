"""A run's folder: checkpoints in netCDF, whole-file writes, and the lease that keeps a second launch out."""
