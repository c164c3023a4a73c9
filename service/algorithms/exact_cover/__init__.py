"""Exact cover: choose options so that each item is covered as often as it asks.

item          something to be covered, such as a square of a board
option        a set of items, such as one piece in one place
primary       an item that must be covered: once if it is plain, else within its multiplicity
secondary     an item that may stay uncovered, and that options share only if their colours agree
live          an option that can still be chosen
degree        how many moves there are if the search branches on an item
forced        the one move for an item of degree 1
"""
