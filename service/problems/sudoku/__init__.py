"""Solves sudokus of side 4, 9 or 16, one puzzle or a batch.

definition.py, checker.py                   the problem as the engine sees it
grid.py                                     how a puzzle is stored, and the terms used here
reader.py, layouts.py, lines.py             from a user's text to puzzles
validation.py                               which of them are invalid, and why
placements.py                               the moves of both trees
textbook.py, backtracking.py                the textbook tree and its kernel
fast.py, batch.py, lane_solver.py           the fast tree, and its short cut for batches
lanes.py, deduction.py, cell_choice.py      its kernel: search, rules and where to guess
"""
