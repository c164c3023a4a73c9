"""Estimating the number of magic squares of an order that is too large to count."""
