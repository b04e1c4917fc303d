"""Site-specific natural selection from mutation-selection codon models."""
