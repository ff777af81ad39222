"""Studies in which the rater holds the conversations that they then rate."""
