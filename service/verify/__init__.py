"""Can this result be trusted? `api/verifying.py` runs the first three of these for `verify`.

audit.py           checks that all that is stored of a job agrees, and searches nothing
recount.py         `--recount`: the whole job again, by another tree where there is one
spot_check.py      `--sample`: some of the job's `parts.py` again, on other workers
second_counts.py   notes on a job what a recount or a spot check has shown
rechecking.py      the questions that all of those put to the job's problem
check_problem.py   `check-problem`: tests a problem before it has a job, with `plugin_checks.py`
checks.py          the rows in which each of them answers
"""
