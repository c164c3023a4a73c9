"""Statistics: of runs across seeds, and estimates of a search's size."""
