"""The Python API. The command line reaches the rest of the service only through it."""
