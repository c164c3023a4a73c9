"""A user's code as data: its source files, their fingerprint, and several versions at once."""
