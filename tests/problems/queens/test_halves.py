import random

import numpy as np
import pytest

from tests.problems.queens.reference import QUEENS
from vuelta.service.contract.tree import Request, allow
from vuelta.service.jobs.searching import serial
from vuelta.service.problems.queens.definition import HALVES
from vuelta.service.problems.queens.halves import quarter_cache
from vuelta.service.problems.queens.halves.joins import JoinSetup, join_all, new_workspace
from vuelta.service.problems.queens.halves.quarters import quarter_tables
from vuelta.service.problems.queens.halves.tree import ANY_RANK, HalvesTree
from vuelta.service.problems.queens.trees.starting_board import StartingBoard
from vuelta.service.problems.queens.trees.vector import fill_rows, new_stacks


@pytest.mark.parametrize("n", [*range(4, 14), 16])
def test_joins_give_the_published_counts(n):
    totals = serial.solve(HalvesTree(StartingBoard(n)), "count")
    assert (totals.count, totals.distinct) == QUEENS.published({"n": n})


def test_a_cache_that_keeps_filling_up_changes_nothing(monkeypatch):
    expected = serial.solve(HalvesTree(StartingBoard(15)), "count")
    monkeypatch.setattr(quarter_cache, "CACHE_WORDS", 4 * quarter_cache.LONGEST_TABLE + 5000)
    assert serial.solve(HalvesTree(StartingBoard(15)), "count") == expected


@pytest.mark.parametrize("n", HALVES)
def test_a_leaf_does_not_depend_on_those_before_it(n):
    tree, rng = HalvesTree(StartingBoard(n)), random.Random(n)
    shares = rng.sample(tree.moves(()), 3)
    leaves = [(share, rng.choice(tree.moves((share,)))) for share in shares]
    results = [tree.explore(leaf, Request(allow())) for leaf in leaves]
    assert HalvesTree(StartingBoard(n)).explore(leaves[-1], Request(allow())) == results[-1]


@pytest.mark.parametrize(
    ("n", "top", "bottom"), [(18, 0b100101101, 0b001100101), (20, 0b1000100100, 0b0111011011)]
)
def test_one_large_join_agrees_with_the_vector_kernel(n, top, bottom):
    side = n // 2
    west, east = (1 << side) - 1, (1 << n) - (1 << side)
    rows = [[west if arm >> line & 1 else east for line in range(side)] for arm in (top, bottom)]
    allowed = np.array(rows[0][::-1] + rows[1])
    expected, _ = fill_rows(np.arange(n), allowed, new_stacks(n), np.empty((0, n), dtype=np.uint8))
    setup = JoinSetup((top, west ^ top), (west, west), 0, ANY_RANK)
    count, _ = join_all(quarter_tables(n), new_workspace(side), setup, np.array([bottom]))
    assert count == 8 * expected > 0
