"""`Backtracking`: a user's search, and the trees that run it plain or compiled.

    backtracking.py   the class that users subclass
    adapter.py        that class as a `Search`, which builds the trees
    rules.py          an instance of it for one job, with its hooks and tables

Each tree extends the one before it:

    rules_tree.py     nodes, moves and results: all but the inner loop
    bound_tests.py    tests the user's bound during a search for the best
    plain_tree.py     the inner loop in Python, on states that `copying.py` copies
    compiled_tree.py  the inner loop as the kernel of `kernel.py`

All must visit the same nodes, so change these together: the moves in `rules_tree.py`, `walk` in
`plain_tree.py`, and `search` and `one_move` in `kernel.py`. Whatever changes the kernel belongs in
the key under which `compiled_tree.py` caches it.

`values.py` makes a user's values exact, and `exact_tables.py` keeps a compiled search's tables from
wrapping in plain Python.
"""
