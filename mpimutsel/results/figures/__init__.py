"""The report's figures, each with the table behind it."""
