"""The knapsack problem. The whole package uses these words:

filling  A solution: the number of copies taken of each item.
limit    How many copies of an item exist and would fit in the empty sack.
space    The capacity that is still free.
excess   A filling's weight minus the capacity. The filling fits if this is at most 0.

`reading/` turns input into stored instances. In `trees/`, the trees are `best.py`, `fillings.py`
and `textbook.py`, and the other files are their methods.
"""
