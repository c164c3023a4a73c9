"""The jobs in this release's databases and export. Those of JOBS are there finished and half done.

`histories.py` stores the others.
"""

from itertools import combinations, product

from tests.releases.release_1 import jobs as release_1

TREES = {
    "queens": ["halves-1", "mirror-1", "vector-1", "tightest-1", "rows-1", "squares-1"],
    "magic": ["series-1", "cells-1", "scrambled-1", "restarts-1", "numbers-1"],
    "knight": ["halves-1", "frontier-1", "guided-1", "reachable-1", "textbook-1"],
    "knapsack": ["core-1", "fillings-1", "textbook-1"],
    "sudoku": ["segments-2", "first-empty-1"],
    "cover": ["lanes-1", "fewest-1", "sweep-1", "links-1", "textbook-1"],
    "ga-sudoku": ["evolution-1"],
    "warnsdorff": ["warnsdorff-1"],
    "stairs": ["plain-1"],
    "derangements": ["plain-1"],
    "walks": ["plain-2"],
    "cheapest": ["plain-1"],
    "dearest": ["compiled-1"],
    "lamps": ["compiled-1", "plain-1"],
    "dominoes": ["sweep-1"],
    "rota": ["fewest-1"],
    "ones": ["evolution-1.1"],
    "bred": ["evolution-1.1"],
    "digits": ["evolution-1.1-min"],
    "seating": ["evolution-1.2-min"],
    "tour": ["evolution-1.1-min"],
    "dome": ["evolution-1.1-real"],
    "bowl": ["evolution-1.1-real-min"],
    "guesses": ["custom-1"],
    "huge": ["custom-1"],
    "shell": ["custom-1"],
}
NO_LONGER_CHOSEN = {("sudoku", "segments-1")}
"""Release 1's databases have these."""


def lines(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def dominoes(rows, columns):
    cells = list(product(range(rows), range(columns)))
    pairs = [(a, b) for a, b in combinations(cells, 2) if abs(a[0] - b[0]) + abs(a[1] - b[1]) == 1]
    return lines([f"r{row}c{column}" for row, column in line] for line in [cells, *pairs])


def small_sudoku(number):
    """Some cells of one grid, or now and then a puzzle with a digit twice in a row."""
    if number % 1000 == 7:
        return "11" + "." * 14
    given = 40503 * number
    return "".join(each if given >> at & 1 else "." for at, each in enumerate("1234341221434321"))


SHIFTS = ["mon1", "mon2", "tue1", "tue2", "wed1", "wed2"]
FILES = {
    "strip.dlx": dominoes(3, 12),
    "pairs.dlx": lines(["abcdefgh", *combinations("abcdefgh", 2)]),
    "rota.dlx": lines(
        [
            [*SHIFTS, "2:3|Ann", "1:4|Bob", "|", "mon", "tue", "wed"],
            *(
                [shift, person, f"{shift[:3]}:{room}"]
                for shift in SHIFTS
                for person, room in [("Ann", "east"), ("Bob", "east"), ("Bob", "west")]
            ),
        ]
    ),
    # A page holds 4,096.
    "paged.txt": lines([small_sudoku(number)] for number in range(1, 4201)),
    "few.txt": f"Easy\n{release_1.EASY}\nHard\n{release_1.HARD}\n{release_1.MANY_WAYS}\n",
    # Its cheapest assignment is unique, and so is its dearest.
    "prices.txt": lines([pow(5, 9 + 6 * a + b, 101) for b in range(6)] for a in range(6)),
}
"""They are written to the current folder, so no job holds a folder's name."""

BUILT_IN = {name: job for name, job in release_1.JOBS.items() if job[0] in TREES}
del BUILT_IN["cover"], BUILT_IN["seating"]  # These were plug-ins of that release.
SHORT = {"population": 10, "elites": 2, "generations": 15, "seeds": "1-2"}
ESTIMATE = {"find": "estimate", "precision": 0.2}

JOBS = BUILT_IN | {
    "knight halves": ("knight", {"board": "7x8", "closed": True}),
    "sudoku paged": ("sudoku", {"puzzle": "paged.txt"}),
    "sudoku file": ("sudoku", {"puzzle": "few.txt", "strategy": "textbook"}),
    "cover sweep": ("cover", {"file": "strip.dlx"}),
    "cover lanes": ("cover", {"file": "pairs.dlx", "find": "all"}),
    "cover fewest": ("cover", {"file": "rota.dlx", "find": "all"}),
    "cover links": ("cover", {"file": "rota.dlx", "find": "all"}),
    "cover textbook": ("cover", {"file": "rota.dlx", "strategy": "textbook"}),
    "queens estimate": ("queens", {"n": 15, "seed": 5} | ESTIMATE),
    "magic estimate": ("magic", {"n": 5} | ESTIMATE),
    "knight estimate": ("knight", {"board": "5x6", "precision": 0.08}),
    "knapsack estimate": ("knapsack", release_1.BEYOND_TABLES | ESTIMATE),
    "sudoku estimate": ("sudoku", {"puzzle": "few.txt"} | ESTIMATE),
    "cover estimate": ("cover", {"file": "strip.dlx"} | ESTIMATE),
    "stairs estimate": ("stairs", {"n": 14} | ESTIMATE),
    "stairs": ("stairs", {"n": 10}),
    "derangements": ("derangements", {"n": 5, "find": "all"}),
    "walks": ("walks", {"n": 4, "limit": 2, "find": "all"}),
    "cheapest": ("cheapest", {"prices": "prices.txt", "find": "best"}),
    "dearest": ("dearest", {"prices": "prices.txt", "find": "best"}),
    "lamps": ("lamps", {"n": 9, "most": 4, "find": "all"}),
    "lamps uncompiled": ("lamps", {"n": 9, "strategy": "textbook"}),
    "dominoes": ("dominoes", {"n": 4, "find": "all"}),
    "rota": ("rota", {"n": 3}),
    "ones": ("ones", {"n": 16} | SHORT),
    "bred": ("bred", {"n": 16} | SHORT),
    "digits": ("digits", {"n": 8} | SHORT),
    "seating": ("seating", {"n": 9} | SHORT),
    "tour": ("tour", {"n": 9, "evaluations": 125} | SHORT),
    "dome": ("dome", {"n": 3} | SHORT),
    "bowl": ("bowl", {"n": 3, "crossover_eta": 5, "mutation_eta": 10} | SHORT),
    "guesses": ("guesses", {"square": [2, 5], "guesses": [3, 30], "seeds": "1-5"}),
    "huge": ("huge", {"seeds": "1-4"}),
    "shell": ("shell", {"numbers": "prices.txt", "seeds": "1-4"}),
}

CUT_BETWEEN_BRANCHES = release_1.CUT_BETWEEN_BRANCHES | {
    "sudoku paged",
    "guesses",
    "huge",
    "shell",
}
"""These have no checkpoint below a first move or within a run."""

PATCHES = {
    "cover links": {"vuelta.service.algorithms.exact_cover.trees.methods.MOST_BIT_SET_BYTES": 0}
}
"""Limits that are lowered while a job is stored, where only a huge input would reach its tree."""

OWNER = "ada"
IN_EVERY_STATE = ("stairs", {"n": 8, "find": "all"})
"""Also stored queued, failed, cancelled, and abandoned by its worker."""
FAULT = "STAIRS_BROKEN"
"""The environment variable that makes it fail."""

IN_DOUBT = {
    "queens, refuted",
    "stairs, refuted",
    "sample failed",
    "harmless edit, done",
    "harmless edit, half",
    "kept work, done",
    "kept work, half",
    "kept work, refuted",
}
"""A recount or a sample contradicts these, or two versions of their code worked on them and no
recount agrees. This release called the finished ones exact all the same."""
SETTLED = {"kept work, confirmed"}
"""Two versions of their code worked on these, and a recount agrees."""
