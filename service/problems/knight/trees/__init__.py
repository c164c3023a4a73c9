"""The trees that search for tours depth first, one jump of the knight at a time."""
