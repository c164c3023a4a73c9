"""Reading an exact cover from Knuth's format, a matrix or JSON."""
