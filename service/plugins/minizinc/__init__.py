"""The problem `minizinc`, which drives other people's solvers over a constraint model.

definition.py   the problem and its options
source.py       a model's files, with those that they include
flattening.py   running MiniZinc, at submission, to turn a model into FlatZinc
outputs.py      which variables make up a solution
flatzinc.py     reading FlatZinc, and narrowing it to one subtree
solvers.py      finding a solver by its id, running it, and reading its solutions
tree.py         the tree, which fixes output variables
patience.py     how long the solver may try a subtree before that is divided
checking.py     having MiniZinc judge stored solutions
"""
