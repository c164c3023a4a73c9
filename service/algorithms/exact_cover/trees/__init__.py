"""The searches for an exact cover, and their kernels."""
