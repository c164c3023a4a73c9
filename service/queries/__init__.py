"""Questions about stored solutions: the conditions of `--where`, and symmetry classes."""
