"""Handing out work. One slice goes through these modules in turn:

    ready_jobs.py   finds the jobs that have a ready piece
    leases.py       claims a piece, renews its lease, and takes it back after a failure
    demand.py       tells whether to divide it
    commits.py      stores what was found, and any new `pieces.py`
    lifecycle.py    finishes a job that has no open piece; also pauses, resumes and cancels
    budgets.py      pauses a job that has used its CPU time

`workers.py` lists the workers, `waiting.py` says why none works on a job, and `failed_runs.py`
makes an experiment's failed runs due again.
"""
