"""The codon process: mutation, fixation and their equilibrium."""
