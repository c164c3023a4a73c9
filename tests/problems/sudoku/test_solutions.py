import pytest

from vuelta.service.errors import InputError
from vuelta.service.problems.sudoku import checker
from vuelta.service.problems.sudoku.definition import Sudoku
from vuelta.service.problems.sudoku.grid import picture

SOLVED = [[1, 2, 3, 4], [3, 4, 1, 2], [2, 1, 4, 3], [4, 3, 2, 1]]
PUZZLE = "1" + "." * 15


@pytest.mark.parametrize(
    ("solution", "fault"),
    [
        (SOLVED, None),
        (SOLVED[:3], "it is not 4 rows of 4 digits"),
        ([1, 2, 3, 4], "it is not 4 rows of 4 digits"),
        (SOLVED[::-1], "r1c1 is 4, but 1 was given"),
        ([*SOLVED[:3], [4, 3, 2, 5]], "row 4 has no 1"),
        ([*SOLVED[:3], [3, 4, 2, 1]], "column 1 has no 4"),
        ([SOLVED[0], SOLVED[2], SOLVED[1], SOLVED[3]], "box 1 has no 3"),
    ],
)
def test_the_checker(solution, fault):
    assert checker.fault(PUZZLE, solution) == fault


def test_a_picture_marks_givens_and_boxes():
    board = picture(PUZZLE, SOLVED)
    assert (board.cells[1], board.givens, board.box) == (["3", "4", "1", "2"], {(0, 0)}, 2)


@pytest.mark.parametrize("sixteen", "0G")
def test_a_picture_keeps_the_symbols_of_its_puzzle(sixteen):
    assert picture(sixteen + "." * 255, [[16, 10] * 8] * 16).cells[0][:2] == [sixteen, "A"]


def test_a_condition_names_a_cell_of_the_grid():
    assert Sudoku().entry({}, PUZZLE, "r4c2").at == (3, 1)
    with pytest.raises(InputError, match="off the 4×4 board"):
        Sudoku().entry({}, PUZZLE, "r5c1")
