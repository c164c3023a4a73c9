"""The `cover` problem: an exact cover from a file, which `algorithms/exact_cover/` solves."""
