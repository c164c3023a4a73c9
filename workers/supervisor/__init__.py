"""A worker's first process. It watches the others, and runs no problem's code."""
