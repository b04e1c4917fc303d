"""Many genes in one command: finding them, sharing them out, and gathering their results."""
