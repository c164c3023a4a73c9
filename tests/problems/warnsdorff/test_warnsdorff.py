import zlib
from itertools import pairwise, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vuelta.service.contract.tree import allow
from vuelta.service.errors import InputError
from vuelta.service.problems.knight.checker import is_jump, route
from vuelta.service.problems.warnsdorff.definition import Warnsdorff

RULE = Warnsdorff()


def configure(**options):
    return RULE.configure(RULE.options(**options))


def run(seed, **options):
    return RULE.run("warnsdorff-1", configure(**options), seed, None, allow(0))


@pytest.mark.parametrize(
    ("options", "seed", "pinned"),
    [
        ({"board": 8}, 1, (64, 168, 3389947801)),
        ({"board": "5x6", "start": "r3c3"}, 2, (23, 53, 2282020649)),
        ({"board": 50, "start": "random"}, 2**63 - 1, (2220, 8598, 3756026149)),
    ],
)
def test_runs_are_pinned(options, seed, pinned):
    outcome = run(seed, **options)
    assert (
        outcome.best_fitness,
        outcome.evaluations,
        zlib.crc32(str(outcome.best).encode()),
    ) == pinned


@given(st.integers(1, 8), st.integers(1, 8), st.integers(0, 10**6))
def test_every_jump_obeys_the_rule(rows, columns, seed):
    config = configure(board=(rows, columns), start="random")
    outcome = RULE.run("warnsdorff-1", config, seed, None, allow())
    cells, left = route(outcome.best), set(product(range(rows), range(columns)))
    scored = 0

    def exits(cell):
        return [other for other in left if is_jump(cell, other)]

    for here, there in pairwise(cells):
        left.remove(here)
        scored += len(exits(here))
        assert len(exits(there)) == min(len(exits(cell)) for cell in exits(here))
    assert not exits(cells[-1])
    assert outcome.evaluations == scored
    assert outcome.best_fitness == RULE.rescore_run(config, outcome.best) == len(cells)
    assert outcome.at_maximum == (RULE.check(config, None, outcome.best) is None)


def test_the_rule_mostly_succeeds_but_can_fail_where_a_tour_exists():
    solved = sum(run(seed, n=8, start="random").at_maximum for seed in range(1000))
    assert 950 < solved < 1000


def test_a_failed_run_shows_its_partial_path():
    config = configure(board=3)
    best = run(1, board=3).best
    assert RULE.check(config, None, best) is not None
    picture = RULE.picture(config, None, best)
    assert (len(picture.route), picture.cells[1][1]) == (8, "")


def test_fitness_stops_at_a_false_jump():
    assert RULE.rescore_run(configure(board=3), [[1, 3, 0], [0, 0, 2], [0, 0, 0]]) == 2


def test_every_setting_is_spelt_out():
    assert configure(n=8) == configure(board="8x8", start="a8") == {"board": "8x8", "start": "r1c1"}
    with pytest.raises(InputError, match="off the 5×5 board"):
        configure(board=5, start="h1")
