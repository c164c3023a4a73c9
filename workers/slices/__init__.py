"""The work of one slice. Each kind of job has a `SliceRunner`, which `runner.py` defines.

    search.py    a search, or a batch of them: subtree after subtree
    seeds.py     an experiment: run after run, with `failed_runs.py` for those that fail
    samples.py   an estimate: sample after sample

A runner gets a lease, works until its allowance is lowered, and returns a `SliceResult` with what
it has found and what remains of the piece. It writes nothing: `process/loop.py` commits the result,
and if that never happens, another process repeats the slice.
"""
