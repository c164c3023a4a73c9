"""The fastest count of queens, which joins the western and eastern halves of the board."""
