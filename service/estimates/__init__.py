"""How large is a search? Start with `probes.py`, which makes random descents of a tree.

Probes serve a job's progress, and `forecasts.py`, which answers `vuelta estimate`. `sampling.py`
makes the repeatable samples of `--find estimate`.
"""
