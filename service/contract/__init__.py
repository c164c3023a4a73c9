"""What the engine knows of any problem. Every problem is written against these modules.

Start at `problem.py`, with `Search` and `Experiment`. A search builds a `Tree` of `tree.py`, which
the engine cuts into the spans of `spans.py`. The other files are the types that those three use.
"""
