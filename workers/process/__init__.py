"""One of a worker's processes, which chooses a job, claims a piece, runs a slice and commits."""
