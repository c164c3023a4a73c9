"""Magic squares: 1 to n² in a square whose rows, columns and diagonals all have the same sum.

The words that this package uses:

    order       the side n of the square
    line        a row, a column or one of the two diagonals
    series      a set of n numbers that add up to the magic sum, so that they could be a line
    complement  the result of replacing each number v by n² + 1 − v, which keeps a square magic
    shuffle     a reordering of rows and columns, perhaps with a transposition, that keeps the
                numbers of each diagonal on a diagonal, and so also keeps a square magic
    find        a square that a kernel reaches, which may stand for its shuffles and complements

`definition.py` chooses among the modules of `trees/`:

    series_tree   chooses whole lines at a time, which is the fastest way up to order 5
    cell_tree     fills one cell at a time
    large_orders  does so in a pseudo-random order of numbers, from order 6
    textbook      the plain search, which `trace` shows

`sampling/` estimates the count from order 5.
"""
