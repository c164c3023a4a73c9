"""The Python API. The commands and the dashboard reach the rest of the service only through it.

`Client` and `Job` are what users call. The other modules do the work behind their methods.
"""
