"""From solutions and tallies to a job's result: its rows, totals, progress and exactness."""
