"""Walking a job's tree in this process, as slices, checks, estimates and traces all do.

`job_tree.py` makes one tree of a whole job. `serial.py` says what to ask of a kernel, and walks a
tree to its end or to a `deadline.py`. `trace.py` goes node by node.
"""
