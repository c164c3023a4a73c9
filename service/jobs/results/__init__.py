"""From solutions and tallies to a job's result.

`encoding.py` turns solutions into rows. `totals.py` adds tallies up, and `moments.py` an estimate's
samples. `exactness.py` decides whether the result is exact. `progress.py` tells how far a job has
come, and `timeline.py` how much was done when.
"""
