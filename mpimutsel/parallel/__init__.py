"""Teams of ranks, and the random streams and sums that do not depend on how many there are."""
