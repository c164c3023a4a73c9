"""Solves sudokus of side 4, 9 or 16, one puzzle or a batch.

definition.py, checker.py   the problem as the engine sees it
grid.py                     how a puzzle and a move are stored, and the terms used here
reading/                    from a user's text to puzzles, and which of them are invalid
trees/
  textbook.py               the textbook tree and its kernel
  fast.py                   the fast tree
  restarts.py, batch.py     its way out of a stalled search, and its short cut for batches
  lanes.py                  its kernel, which searches many grids at once
  deduction.py              the kernel's rules
  cell_choice.py            where the kernel guesses
"""
