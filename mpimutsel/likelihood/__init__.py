"""The exact likelihood of a site by pruning, its gradient, and the search for a site's best profile."""
