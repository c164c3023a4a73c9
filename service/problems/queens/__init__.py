"""N queens: place n queens on an n×n board so that none attacks another.

A solution lists the column of each row's queen, counted from 1. Everywhere else in this package,
rows and columns count from 0. `definition.py` chooses among these trees:

    halves/             counts by joining half-boards, which is the fastest way
    trees/vector.py     counts or lists row by row, on several nodes at once
    trees/tightest.py   finds one solution of a large board
    trees/textbook.py   has the plain searches, which `trace` shows
"""
