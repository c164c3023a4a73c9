"""`ExactCover`: a user's items and options, solved by Vuelta's searches."""
