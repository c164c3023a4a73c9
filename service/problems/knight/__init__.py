"""Knight's tours, open and closed, on any rectangle.

`board.py` defines the words that this package uses. `trees/` visits tours depth first, and
`tables/` counts them without visiting them.
"""
