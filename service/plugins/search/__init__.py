"""`Backtracking`: a user's search, and the trees that run it plain or compiled."""
