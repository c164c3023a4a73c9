"""`Evolution`: a user's fitness and genome, run by Vuelta's genetic algorithm."""
