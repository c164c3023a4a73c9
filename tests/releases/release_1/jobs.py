"""The jobs in this release's databases. Each is there twice: finished, and half done."""

TREES = {
    "queens": ["halves-1", "mirror-1", "vector-1", "tightest-1", "rows-1", "squares-1"],
    "magic": ["series-1", "cells-1", "scrambled-1", "restarts-1", "numbers-1"],
    "knight": ["frontier-1", "guided-1", "reachable-1", "textbook-1"],
    "knapsack": ["core-1", "fillings-1", "textbook-1"],
    "sudoku": ["segments-1", "first-empty-1"],
    "ga-sudoku": ["evolution-1"],
    "warnsdorff": ["warnsdorff-1"],
    "cover": ["plain-3"],
    "rooks": ["compiled-1"],
    "darts": ["custom-1"],
    "ramp": ["evolution-1.1"],
    "seating": ["evolution-1.2"],
}

EASY = ".36..8..74.91..8322..3.5641.935817.....2671....19435.856873....9148.2.7.3.26.9485"
HARD = "8..........36......7..9.2...5...7.......457.....1...3...1....68..85...1..9....4.."
TWO_WAYS = ".36.28957.59.76832287395641693581724845267193721943568568734219914852376372619485"
MANY_WAYS = "." + HARD[1:12] + "." + HARD[13:]
BATCH = [TWO_WAYS, "7...7" + "." * 76, MANY_WAYS, "12345678.........9" + "." * 63, "1" + "." * 15]
SIX_HALF_GIVEN = [
    [35, 1, 6, 26, 19, 24],
    [3, 32, 7, 21, 23, 25],
    [31, 9, 2, 22, 27, 20],
    *[[0] * 6] * 3,
]
FIVE_GIVEN = {"r1c2": 24, "r1c4": 8, "r2c1": 23, "r3c1": 4, "r3c3": 13, "r5c5": 9}
SACK = {"capacity": 8, "weights": "4,3,5,2", "values": "10,40,30,20", "copies": "unlimited"}
NAMED = {"capacity": "9.5", "weights": "4,1.25,2,3", "values": "10,4.5,3,8", "copies": "1,2,3,1"}
# Too many different weights for a table, so these two need their trees.
HEAVY = [10**12 + pow(7, 100 + item, 10**12 + 39) for item in range(28)]
BEYOND_TABLES = {"capacity": sum(HEAVY[::2]), "weights": HEAVY, "values": HEAVY}

JOBS = {
    "queens halves": ("queens", {"n": 15}),
    "queens mirror": ("queens", {"n": 9}),
    "queens vector": ("queens", {"n": 16, "given": ["r5c2"]}),
    "queens listed": ("queens", {"n": 8, "find": "all"}),
    "queens tightest": ("queens", {"n": 361, "find": "first"}),
    "queens rows": ("queens", {"n": 7, "given": ["r4c2"], "strategy": "textbook"}),
    "queens squares": ("queens", {"n": 6, "find": "first", "strategy": "textbook"}),
    "queens limit": ("queens", {"n": 7, "limit": 30, "keep": 9, "strategy": "textbook"}),
    "magic series": ("magic", {"n": 4}),
    "magic series of 5": ("magic", {"n": 5, "given": FIVE_GIVEN}),
    "magic cells": ("magic", {"n": 4, "given": ["r4c2=15", "r4c3=14"], "find": "all"}),
    "magic cells by symmetry": ("magic", {"n": 4, "strategy": "cells"}),
    "magic scrambled": ("magic", {"n": 6, "grid": SIX_HALF_GIVEN}),
    "magic restarts": ("magic", {"n": 8, "given": ["r1c1=5", "r4c4=2"], "find": "first"}),
    "magic numbers": ("magic", {"n": 3, "find": "all", "strategy": "textbook"}),
    "knight frontier": ("knight", {"board": "5x5"}),
    "knight guided": ("knight", {"board": "5x6", "closed": True, "find": "all"}),
    "knight reachable": ("knight", {"board": 5, "start": "c3", "strategy": "reachable"}),
    "knight textbook": ("knight", {"board": "3x4", "strategy": "textbook"}),
    "knapsack core": ("knapsack", BEYOND_TABLES),
    "knapsack fillings": ("knapsack", SACK | {"find": "all"}),
    "knapsack fillings counted": ("knapsack", BEYOND_TABLES | {"find": "count"}),
    "knapsack textbook": (
        "knapsack",
        NAMED | {"names": "tent,stove,map,rope", "strategy": "textbook"},
    ),
    "sudoku segments": ("sudoku", {"puzzle": "1" + "." * 15, "find": "all"}),
    "sudoku first-empty": ("sudoku", {"puzzle": HARD, "strategy": "textbook"}),
    "sudoku batch": ("sudoku", {"puzzle": BATCH, "find": "count"}),
    "ga-sudoku classic": (
        "ga-sudoku",
        {"puzzle": EASY, "population": 30, "generations": 300, "seeds": "23-24"},
    ),
    "ga-sudoku strong": (
        "ga-sudoku",
        {"puzzle": HARD, "preset": "strong", "population": 4, "seeds": "4,7"},
    ),
    "warnsdorff": ("warnsdorff", {"board": [5, 6], "start": "random", "seeds": "1-4"}),
    "cover": ("cover", {"n": 7, "precision": 1, "on_progress": "ends", "find": "all"}),
    "rooks": ("rooks", {"n": 6, "precision": 2, "find": "all"}),
    "darts": ("darts", {"precision": [2, 12], "seeds": "1-6"}),
    "ramp": ("ramp", {"n": 5, "progress": 2, "precision": 1, "generations": 40, "seeds": "1-3"}),
    "seating": (
        "seating",
        {"n": 9, "population": 12, "precision": 2, "generations": 20, "seeds": "1-3"},
    ),
}

CUT_BETWEEN_BRANCHES = {"queens listed", "magic series", "knight frontier", "warnsdorff", "darts"}
"""These have no checkpoint below a first move or within a run."""

IN_EVERY_STATE = ("anagrams", {"find": "all"})
"""Also stored queued, failed, cancelled, and abandoned by its worker."""
FAULT = "ANAGRAMS_BROKEN"
"""The environment variable that makes it fail."""
