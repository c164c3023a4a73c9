"""Short forms of a search and of an experiment, for users' own problems."""
