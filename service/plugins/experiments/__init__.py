"""`Trial` and `Command`: a user's own function or program, run once for each seed.

`trial.py` has `Trial`, and reads the outcome of either. `command.py` has `Command`, which runs its
program through `../outside/`.
"""
