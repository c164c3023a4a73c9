"""Reading what jobs have found.

`tallies.py` adds up what the pieces have counted. `result_rows.py` has `StoredJob`, through which
readers get a job's rows and runs. `solutions.py` runs the conditions of `--where`.
"""
