"""The code of a stored job: getting at it, comparing it with the user's file, and changing it."""
