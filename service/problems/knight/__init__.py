"""Knight's tours, open and closed, on any rectangle."""
