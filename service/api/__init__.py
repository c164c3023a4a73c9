"""The Python API. The commands and the dashboard do all their work through it.

`Client` and `Job` are what users call. The other modules do the work behind their methods.
"""
