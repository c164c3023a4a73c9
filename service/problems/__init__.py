"""A package for each built-in problem, and what they share. Nothing here knows of jobs or SQL."""
