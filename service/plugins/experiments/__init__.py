"""`Trial` and `Command`: a user's own function or program, run once for each seed."""
