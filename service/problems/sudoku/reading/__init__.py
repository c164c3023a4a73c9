"""Reading sudokus from lines, grids and JSON."""
