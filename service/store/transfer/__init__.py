"""Moving whole jobs between databases. Start with `export_file.py`, which defines the file.

`exporting.py` reads a job's rows for it, and `importing.py` stores them under new ids. `limits.py`
refuses lines and values that no export would hold.
"""
