"""The trees that count tours without visiting them, by dynamic programming over a frontier."""
