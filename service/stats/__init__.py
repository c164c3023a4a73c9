"""Figures drawn from several runs or jobs: statistics, tests and ranks, and sequences of counts."""
