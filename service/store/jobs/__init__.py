"""A job's own rows, from submission to deletion. Start with `job_rows.py`.

That stores a job with its `instances.py` and its `code.py`. `code_changes.py` changes what it runs,
and `deletion.py` removes it. Workers add to its `logs.py` and its cost profile, in `progress.py`.
Users read it through `status.py`, `listing.py`, `activity.py` and `disk.py`.
"""
