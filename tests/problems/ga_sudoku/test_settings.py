import re

import pytest

from tests.problems.evolving import configure
from tests.problems.ga_sudoku.puzzles import PUZZLE, SMALL, TWO_SOLUTIONS, full_grid
from vuelta.service.errors import InputError
from vuelta.service.problems.ga_sudoku.definition import GaSudoku

GA = GaSudoku()
CLASH = "7...7" + "." * 76


def test_classic_defaults():
    assert configure(GA, puzzle=PUZZLE.replace(".", "0")) == {
        "puzzle": PUZZLE,
        "preset": "classic",
        "population": 50,
        "elites": 5,
        "generations": 10_000,
        "mutation": 0.0323,
        "crossover": 1.0,
        "fitness": "rows-cols",
    }


@pytest.mark.parametrize("preset", ["classic", "strong"])
@pytest.mark.parametrize("puzzle", [PUZZLE, SMALL, full_grid(3), full_grid(4), "." * 256])
def test_a_configuration_is_valid_options_again(preset, puzzle):
    config = configure(GA, puzzle=puzzle, preset=preset, population="4")
    assert None not in config.values()
    assert configure(GA, **config) == config


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"elites": 51}, "elites must be from 0 to 49, not 51"),
        ({"elites": 50}, "needs room for a child"),
        ({"elites": -1}, "elites must be from 0"),
        ({"population": 1}, "population must be from 2 to 10,000, not 1"),
        ({"population": 10**30}, "population must be from 2"),
        ({"population": 1001, "preset": "strong"}, "at most 1,000 under the strong preset"),
        ({"population": 4000, "puzzle": "." * 256}, "at most 3,906 with 256 genes"),
        ({"generations": -1}, "generations must be from 0"),
        ({"generations": 10**19}, "generations must be from 0"),
        ({"mutation": 1.5}, "mutation must be from 0 to 1, not 1.5"),
        ({"mutation": "nan"}, "mutation must be from 0 to 1"),
        ({"crossover": -0.1}, "crossover must be from 0 to 1"),
        ({"preset": "best"}, "should be 'classic' or 'strong'"),
        ({"fitness": "rows"}, "'rows-boxes' or 'weighted'"),
        ({"puzzle": CLASH}, "r1c1 and r1c5"),
        ({"puzzle": PUZZLE[:80]}, "80 cells"),
        ({"puzzle": f"{PUZZLE}\n{TWO_SOLUTIONS}"}, "one puzzle, not 2"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        configure(GA, **{"puzzle": PUZZLE} | settings)


def test_a_comma_list_sweeps_a_setting():
    assert GA.sweep("fitness", "rows-cols, weighted") == ["rows-cols", "weighted"]


def test_files_and_lists_sweep_puzzles(tmp_path):
    both = [PUZZLE, TWO_SOLUTIONS]
    file = tmp_path / "easy, for a start.txt"
    file.write_text("# two puzzles\n" + "\n".join(both))
    for given in file, str(file), both, ",".join(both), "\n".join(both):
        assert GA.sweep("puzzle", given) == both
    assert GA.sweep("puzzle", [file, SMALL]) == [*both, SMALL]
    assert GA.sweep("puzzle", f"{SMALL},{full_grid(2)}") == [SMALL, full_grid(2)]


def test_commas_between_cells_are_one_puzzle():
    assert GA.sweep("puzzle", ",".join(PUZZLE)) == [PUZZLE]


def test_a_sweep_refuses_an_invalid_puzzle_with_its_line(tmp_path):
    file = tmp_path / "puzzles.txt"
    file.write_text(f"{PUZZLE}\n\n{CLASH}\n")
    with pytest.raises(InputError, match=r"puzzles\.txt, line 3: r1c1 and r1c5"):
        GA.sweep("puzzle", file)


@pytest.mark.parametrize("given", ["missing.txt", "", 5, [None]])
def test_a_sweep_refuses_what_is_no_puzzle(given):
    with pytest.raises(InputError):
        GA.sweep("puzzle", given)
