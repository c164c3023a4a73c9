import subprocess
import sys

import numpy as np
import pytest

from tests.problems.queens.reference import QUEENS, solutions
from tests.problems.searching import build
from vuelta.service.contract.cells import Entry
from vuelta.service.contract.pictures import QUEEN

EIGHT = {"n": 8}


def read(**options):
    return QUEENS.read(QUEENS.options(**options)).params


def test_params_hold_only_what_matters():
    assert read(n="8", given=()) == EIGHT
    params = read(n=8, given=["R5C2", " r4c4, r5c2"])
    assert params == {"n": 8, "given": ["r4c4", "r5c2"]}
    assert read(**params) == params


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "n must be from 1 to 1000, not 0"),
        ({"n": 10**30}, "n must be from 1 to 1000"),
        ({"n": "abc"}, "valid integer"),
        ({"n": 8, "given": ["e4"]}, "'e4' is not a cell"),
        ({"n": 8, "given": ["r9c1"]}, "r9c1 is off the 8×8 board"),
        ({"n": 8, "given": ["r1c1", "r1c5"]}, "r1c1 and r1c5 share a row"),
        ({"n": 8, "given": ["r1c1", "r5c1"]}, "r1c1 and r5c1 share a column"),
        ({"n": 8, "given": ["r1c1", "r5c5"]}, "r1c1 and r5c5 share a falling diagonal"),
        ({"n": 8, "given": ["r1c5", "r5c1"]}, "r1c5 and r5c1 share a rising diagonal"),
        ({"n": 33}, "limited to 32"),
        ({"n": 33, "find": "first", "strategy": "textbook"}, "limited to 32"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        build(QUEENS, **options)


@pytest.mark.parametrize("strategy", ["fast", "textbook"])
@pytest.mark.parametrize("find", QUEENS.finds)
@pytest.mark.parametrize(
    ("n", "given", "line"), [(4, "r1c1 r2c3", "row 3"), (6, "r2c3 r5c1 r1c6", "column 2")]
)
def test_givens_that_leave_no_room_are_a_result(n, given, line, find, strategy):
    tree, _, _ = build(QUEENS, find, strategy, n=n, given=given)
    assert tree.impossible == f"the given queens attack every square of {line}"
    assert not tree.moves(())


@pytest.mark.parametrize("n", range(1, 33))
def test_a_recount_has_another_tree(n):
    trees = {QUEENS.choose({"n": n}, "count", strategy) for strategy in QUEENS.strategies}
    assert len(trees) > 1
    assert trees <= set(QUEENS.trees)


@pytest.mark.parametrize(
    ("solution", "fault"),
    [
        ([2, 4, 1, 3], None),
        ([2, 4, 1], "it has 3 rows, not 4"),
        ([2, 4, 1, 5], "row 4 has its queen in column 5, off the board"),
        ([2, 4, 1, 4], "r2c4 and r4c4 share a column"),
        ([2, 4, 3, 1], "r2c4 and r3c3 share a rising diagonal"),
        ([3, 1, 4, 2], "the given queen on r1c2 is missing"),
    ],
)
def test_the_checker(solution, fault):
    assert QUEENS.check({"n": 4, "given": ["r1c2"]}, None, solution) == fault


def test_names_in_conditions():
    assert QUEENS.entry(EIGHT, None, "r4c2") == Entry((3,), implied=2)
    assert QUEENS.entry(EIGHT, None, "r4") == Entry((3,))
    for name in ("r0", "r9", "r4c9", "c2"):
        with pytest.raises(ValueError, match=name):
            QUEENS.entry(EIGHT, None, name)


def test_symmetric_solutions_and_classes():
    block = np.array(solutions(8), dtype=np.uint8)
    symmetric = block[QUEENS.properties(EIGHT, block)["symmetric"]]
    assert len(symmetric) == 4
    assert [3, 5, 2, 8, 1, 7, 4, 6] in symmetric.tolist()
    images = [image.tolist() for image in QUEENS.images(EIGHT, block)]
    assert all(sorted(image) == solutions(8) for image in images)
    assert len({tuple(min(orbit)) for orbit in zip(*images, strict=True)}) == 12


def test_images_fit_the_narrowest_block():
    block = np.arange(1, 256, dtype=np.uint8)[None]
    assert all(image.max() == 255 for image in QUEENS.images({"n": 255}, block))
    assert QUEENS.properties({"n": 255}, block)["symmetric"].all()


def test_a_picture_marks_the_givens():
    board = QUEENS.picture({"n": 4, "given": ["r1c2"]}, None, [2, 4, 1, 3])
    assert board.cells[0] == ["", QUEEN, "", ""]
    assert board.givens == {(0, 1)}


def test_the_definition_does_not_load_numba():
    code = f"import sys, {type(QUEENS).__module__}; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
