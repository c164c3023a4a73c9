"""Answers found without any kernel."""

import random
from functools import cache

from vuelta.service.problems.queens.definition import Queens

QUEENS = Queens()


def peaceful(queens, row, column):
    return all(r != row and c != column and abs(r - row) != abs(c - column) for r, c in queens)


def completions(n, givens=(), row=1):
    """Yield every solution with these queens, as (row, column) from 1, in lexicographic order."""
    if row > n:
        yield [column for _, column in sorted(givens)]
    elif any(r == row for r, _ in givens):
        yield from completions(n, givens, row + 1)
    else:
        for column in range(1, n + 1):
            if peaceful(givens, row, column):
                yield from completions(n, (*givens, (row, column)), row + 1)


@cache
def solutions(n):
    return list(completions(n))


def scatter(n, most, seed):
    """Place up to so many queens at random, so that they do not attack each other."""
    rng, queens = random.Random(seed), []
    for row in rng.sample(range(1, n + 1), most):
        columns = [column for column in range(1, n + 1) if peaceful(queens, row, column)]
        queens += [(row, rng.choice(columns))] if columns else []
    return queens


def names(queens):
    return [f"r{row}c{column}" for row, column in queens]
