"""Magic squares.

order    the side n of the square, which holds each of 1..n² once
line     a row, a column or one of the two diagonals
series   a set of n numbers that add up to the magic sum, so that they could be a line
shuffle  a reordering of rows and columns, perhaps with a transposition, that keeps the diagonals
"""
