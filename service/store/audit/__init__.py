"""What `verify` keeps in the database, and reads from it.

`digests.py` keeps each job's digest up, with the hashes of `row_sums.py`. `doubts.py` stores why a
result is not exact. `spot_checks.py` reads the subtotals that a spot check will recount.
"""
