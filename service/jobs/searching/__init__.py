"""Walking a job's tree in this process, as slices, checks, estimates and traces all do.

`job_tree.py` makes one tree of a whole job, and `requests.py` says what to ask of its kernel.
`serial.py` walks a tree to its end or to a `deadline.py`, and `trace.py` goes node by node.
"""
