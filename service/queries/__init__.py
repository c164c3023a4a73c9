"""Questions about stored solutions, apart from their SQL.

`filters.py` parses the conditions of `--where`. `recomputing.py` works out a solution's properties,
symmetry class or picture where its row does not have them.
"""
