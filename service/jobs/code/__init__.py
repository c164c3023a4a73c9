"""What ties a job to a user's code.

`signatures.py` decides whether stored code may run, and `runnable.py` which workers can run it.
`move_order.py` checks that all processes see the same moves, and `history.py` records the versions
that have worked on a job. `local_job.py` hands a job, with its code, to a program's own worker.
"""
