"""Genetic codes, alignments and trees, matched into one checked data set."""
