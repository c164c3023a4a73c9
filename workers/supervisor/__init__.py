"""A worker's first process. It watches the others, and runs no problem's code.

Its main thread, in `loop.py`, waits only for signals and messages:

    pool.py          starts the processes, hears their reports, and replaces those that end
    caller.py        a local worker's connection to the `run` that has started it

The rest needs the database or the broker. Each is a `Chore`, whose thread repeats its `round`:

    renewal.py       renews leases, and the worker's row that `registration.py` has made
    maintenance.py   takes back the pieces of dead processes, and finishes jobs and deletions
    early_ends.py    ends a slice whose job has been stopped, or whose piece should be divided
    job_logs.py      stores what the processes print
    wake_ups.py      wakes idle processes, and announces the `abilities.py` of the worker

A chore learns what a process is doing from its latest `Report`, which the pool keeps.
"""
