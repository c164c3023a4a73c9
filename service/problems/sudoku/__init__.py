"""Sudoku of side 4, 9 or 16, one puzzle or a batch."""
