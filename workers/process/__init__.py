"""One of a worker's processes. Each turn of `loop.py` goes through the other files in this order:

    job_choice.py      picks the job whose turn it is, of which the loop then claims a piece
    runner_cache.py    has that job's runner, with its tables, if an earlier slice has made one
    code_version.py    verifies and imports a plug-in's code, before its runner is made
    cost_profile.py    now and then probes the tree, for the job's progress
    slice_monitor.py   tells the runner when to return

The loop then divides what is left of the piece, if other processes lack work, and commits.

A process *retires* when it needs other code, or when a job has failed in it: it leaves in good
order, and the supervisor has a fresh one forked.
"""
