"""The keys and texts of stored solutions, and the numbering of seeds."""

import json

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from vuelta.service.contract.problem import Problem
from vuelta.service.jobs.planning.seeds import Seeds
from vuelta.service.jobs.results.encoding import encode

numbers = st.integers(0, 3) | st.integers(250, 256) | st.integers(-(2**63), 2**63 - 1)


class Reversible(Problem):
    def images(self, params, block):
        return block, block[:, ::-1]


def rows_of(block):
    return encode(Reversible(), {}, block).rows()


@settings(max_examples=200)
@given(arrays(np.int64, array_shapes(min_dims=2, max_dims=3, max_side=4), elements=numbers))
def test_a_row_does_not_depend_on_its_block(block):
    rows = rows_of(block)
    assert rows == [rows_of(block[at : at + 1])[0] for at in range(len(block))]
    in_order = sorted(rows, key=lambda row: row.sort_key)
    assert [json.loads(row.solution) for row in in_order] == sorted(block.tolist())
    assert [row.class_key for row in rows] == [row.class_key for row in rows_of(block[:, ::-1])]


def test_long_solutions_have_short_keys_that_differ():
    block = np.zeros((2, 5000), np.uint8)
    block[1, -1] = 1
    first, second = (row.sort_key for row in rows_of(block))
    assert (len(first), first == second) == (200, False)


def test_seeds_are_merged_and_numbered():
    seeds = Seeds.parse("9, 1-3,2-4")
    assert str(seeds) == "1-4,9"
    assert [seeds.locate_run(number) for number in (1, 5, 6)] == [(1, 1), (1, 9), (2, 1)]
