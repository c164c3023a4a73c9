"""Reading what jobs have found: tallies, result rows, runs and solutions."""
