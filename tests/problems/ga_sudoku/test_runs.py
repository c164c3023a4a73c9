import json
from itertools import cycle, pairwise, repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.problems.evolving import configure, run_sliced, run_whole
from tests.problems.ga_sudoku.puzzles import PUZZLE, UNSOLVABLE, full_grid, with_holes
from vuelta.service.contract.tree import allow
from vuelta.service.problems.ga_sudoku.definition import GaSudoku
from vuelta.service.problems.ga_sudoku.fitness import WEIGHTS, scores
from vuelta.service.problems.sudoku.grid import digits

GA = GaSudoku()
PRESETS = ["classic", "strong"]
HARD = "8..........36......7..9.2...5...7.......457.....1...3...1....68..85...1..9....4.."


def solved(config, run):
    return GA.check(config, None, run.best) is None


@st.composite
def configs(draw):
    grid = full_grid(draw(st.integers(2, 4)))
    holes = draw(st.randoms()).sample(range(len(grid)), draw(st.integers(1, len(grid))))
    population = draw(st.integers(2, 35 if len(holes) < 100 else 4))
    return configure(
        GA,
        puzzle=with_holes(grid, holes),
        preset=draw(st.sampled_from(PRESETS)),
        fitness=draw(st.sampled_from(list(WEIGHTS))),
        population=population,
        elites=draw(st.integers(0, population - 1)),
        generations=draw(st.integers(0, 15)),
        mutation=draw(st.sampled_from([None, 0, 0.2, 1])),
        crossover=draw(st.sampled_from([0, 0.5, 1])),
    )


@settings(max_examples=150)
@given(configs(), st.integers(0, 2**63 - 1), st.lists(st.integers(-1, 99), min_size=1, max_size=4))
def test_a_run_is_what_it_reports_under_any_slicing(config, seed, allowances):
    run = run_whole(GA, config, seed)
    assert run_sliced(GA, config, seed, cycle(allowances))[0] == run
    assert GA.rescore_run(config, run.best) == run.best_fitness
    assert run.history[-1][2:] == [run.best_fitness, *scores(run.best)]

    cells = [digit for row in run.best for digit in row]
    assert all(
        given in (0, cell) for given, cell in zip(digits(config["puzzle"]), cells, strict=True)
    )
    weights = WEIGHTS[config["fitness"]]
    assert run.at_maximum == (run.best_fitness == sum(weights) * len(cells))
    assert run.generations == (run.history[-1][0] if run.at_maximum else config["generations"])
    for _, _, fitness, *parts in run.history:
        assert fitness == sum(weight * part for weight, part in zip(weights, parts, strict=True))
    for earlier, later in pairwise(run.history):
        assert all(earlier[column] < later[column] for column in range(3))

    individuals = config["population"] + run.generations * (config["population"] - config["elites"])
    if config["preset"] == "classic":
        assert run.evaluations == individuals
    else:
        assert run.evaluations >= individuals
        assert scores(run.best)[2] == len(cells)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_spent_allowance_still_buys_one_generation(preset):
    """Run long enough for the strong preset to restart several times."""
    config = configure(GA, puzzle=UNSOLVABLE, preset=preset, generations=45)
    run, slices = run_sliced(GA, config, 3, repeat(0))
    assert (slices, run) == (46, run_whole(GA, config, 3))
    assert not run.at_maximum
    assert not solved(config, run)


@pytest.mark.parametrize(
    ("options", "seed", "ending", "history"),
    [
        (
            {"puzzle": PUZZLE},
            1,
            (4169, 187655),
            [[477, 21515, 160, 79, 81, 79], [4169, 187655, 162, 81, 81, 81]],
        ),
        (
            {"puzzle": PUZZLE, "fitness": "weighted", "elites": 0, "crossover": 0.6},
            2**63 - 1,
            (1263, 63200),
            [[594, 29750, 401, 79, 81, 81], [1263, 63200, 405, 81, 81, 81]],
        ),
        (
            {"puzzle": HARD, "preset": "strong"},
            1,
            (11, 399142),
            [[0, 61718, 160, 79, 81, 81], [11, 399142, 162, 81, 81, 81]],
        ),
        (
            {"puzzle": UNSOLVABLE, "preset": "strong", "generations": 30},
            0,
            (30, 2351903),
            [[0, 115459, 160, 79, 81, 81]],
        ),
    ],
)
def test_histories_are_pinned(options, seed, ending, history):
    """Pin some histories. If these change, so must the version in `GaSudoku.trees`."""
    run = run_whole(GA, configure(GA, **options), seed)
    assert (run.generations, run.evaluations) == ending
    assert run.history[-2:] == history


@pytest.mark.parametrize(
    ("fitness", "successes", "false_optima"),
    [
        ("rows-cols", range(95, 101), range(1)),
        ("rows-cols-boxes", range(50, 81), range(1)),
        ("rows-boxes", range(3), range(95, 101)),
        ("weighted", range(50, 81), range(1)),
    ],
)
def test_classic_succeeds_as_often_as_an_independent_trial(fitness, successes, false_optima):
    """Compare with a trial that solved 100%, 66%, 0% and 66% of 200 seeds."""
    config = configure(GA, puzzle=PUZZLE, fitness=fitness)
    runs = [run_whole(GA, config, seed) for seed in range(1, 101)]
    assert sum(solved(config, run) for run in runs) in successes
    assert sum(run.at_maximum and not solved(config, run) for run in runs) in false_optima


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("box", [2, 3, 4])
@pytest.mark.parametrize("holes", [(), (5,), (0, 1, 6, 9, 15)])
def test_nearly_full_grids_are_solved(preset, box, holes):
    config = configure(GA, puzzle=with_holes(full_grid(box), holes), preset=preset)
    run = run_whole(GA, config, 1)
    assert solved(config, run)
    assert run.at_maximum
    assert holes or (run.generations, run.evaluations) == (0, config["population"])


@pytest.mark.parametrize("cells", [16, 81, 256])
def test_strong_fills_an_empty_grid(cells):
    config = configure(GA, puzzle="." * cells, preset="strong")
    assert solved(config, run_whole(GA, config, 1))


@pytest.mark.parametrize(("name", "seeds"), [("easy50.txt", 4), ("top95.txt", 1)])
def test_strong_solves_public_puzzles(corpus, name, seeds):
    for puzzle in GA.sweep("puzzle", corpus / "sudoku" / name):
        config = configure(GA, puzzle=puzzle, preset="strong")
        assert all(solved(config, run_whole(GA, config, seed)) for seed in range(seeds))


def test_the_largest_checkpoint_is_under_3_mb():
    config = configure(GA, puzzle="." * 100 + full_grid(4)[100:], population=10_000)
    assert len(json.dumps(GA.run("evolution-1", config, 1, None, allow(0)))) < 3 * 10**6
