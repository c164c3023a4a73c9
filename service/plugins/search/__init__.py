"""`Backtracking`: a user's search, and the trees that run it plain or compiled.

    backtracking.py   the class that users subclass
    adapter.py        that class as a `Search`, which builds the trees
    rules.py          an instance of it for one job, with its hooks and tables

Each tree extends the one before it:

    rules_tree.py     nodes, moves and results: all but the inner loop
    bound_tests.py    tests the user's bound during a search for the best
    plain_tree.py     the inner loop in Python, on states that `copying.py` copies
    compiled_tree.py  the inner loop as the kernel of `kernel.py`

The two loops must visit the same nodes, so change them together. `values.py` makes a user's values
exact, and `exact_tables.py` keeps a compiled search's tables from wrapping in plain Python.
"""
