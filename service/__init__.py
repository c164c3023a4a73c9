"""Vuelta: what a job is, where it is kept, and how people reach it."""
