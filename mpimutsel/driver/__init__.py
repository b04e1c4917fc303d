"""The one driver, which steps, checkpoints, stops and resumes any method."""
