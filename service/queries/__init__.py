"""Questions about stored solutions: the expressions of `--where` and `--group-by`.

The store hands a job's solutions over in chunks, and NumPy works an expression out on each. So no
part of one reaches SQL, and it means the same on every database.

    syntax.py       text → nodes, by a grammar
    expressions.py  nodes → terms, with the job's own `names.py`
    terms.py        what a term gives on one of `chunks.py`
    answers.py      the matches, a sample of them, or their groups
    recomputing.py  a property, symmetry class or picture that a solution's row does not have
"""
