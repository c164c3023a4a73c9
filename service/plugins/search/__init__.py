"""`Backtracking`: a user's search, and the trees that run it plain or compiled.

    backtracking.py   the class that users subclass
    adapter.py        that class as a `Search`, which builds the trees
    rules.py          an instance of it for one job, with its hooks and tables

Each tree extends the one before it:

    rules_tree.py     nodes, moves and results: all but the inner loop
    tested_tree.py    tests the user's bound and memo key, by `bound_tests.py` and `key_tests.py`
    plain_tree.py     the inner loops in Python, on states that `copying.py` copies
    compiled_tree.py  the inner loop as the kernel of `kernel.py`

All must have the same nodes, so change these together: the moves in `rules_tree.py`, both loops in
`plain_tree.py`, and the kernels in `kernel.py`. Whatever changes a kernel belongs in the label
under which `compiled_tree.py` caches it.

Weights and statistics are added up in `plain_sums.py` or `compiled_sums.py`. Subtrees are
remembered in `plain_memo.py` or `compiled_memo.py`, by the rules in `memo.py`.

`values.py` makes a user's values exact, and `exact_tables.py` keeps a compiled search's tables from
wrapping in plain Python.
"""
