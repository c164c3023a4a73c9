"""The genetic algorithm behind `ga-sudoku` and `Evolution` plug-ins, for any kind of genome."""
