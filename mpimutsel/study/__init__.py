"""The scaling study: timing steps on several rank counts, and projecting to more."""
