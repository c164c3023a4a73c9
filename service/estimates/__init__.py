"""How large is a search? Start with `probes.py`, which makes one random descent of a tree.

`sampling.py` makes the repeatable samples of `--find estimate`. `timed_probes.py` probes for a
given time: for a job's progress, and for `forecasts.py`, which answers `vuelta estimate`.
"""
