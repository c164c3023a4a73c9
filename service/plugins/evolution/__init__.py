"""`Evolution`: a user's fitness and genome, run by the genetic algorithm of `algorithms/genetic/`.

Submitting a class that is not `compiled` needs only three files, which do not import Numba:

    definition.py   the class that users subclass, and the refusals of a faulty one
    settings.py     the options that Vuelta adds to the user's, such as `population`
    hooks.py        finding `bounds`, `mate`, `mutate` and `minimum`, and their tables

A run goes through the others:

    objective.py    puts class and configuration together
    genomes.py      turns genes into solutions and back
    operators.py    breeds by the user's own `mate` and `mutate`
    runner.py       the loop of generations, with its checkpoints and its history

With `compiled = True`, `compiled_loop.py` and `compiled_operators.py` make one kernel of all that.
"""
