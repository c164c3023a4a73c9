"""Tests of `Evolution` plug-ins, which bring a user's own fitness function."""

import math
import runpy
import subprocess
import sys
from itertools import cycle
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.problems.evolving import configure, run_sliced, run_whole
from vuelta.service.contract.problem import Options
from vuelta.service.errors import InputError
from vuelta.service.plugins import Evolution

EXAMPLES = Path(__file__).parents[3] / "examples"


class Length(Options):
    n: int = 30


class Ones(Evolution):
    name = "ones"
    options = Length
    calls = 0

    def size(self, config):
        return config["n"]

    def fitness(self, config, solution):
        self.calls += 1
        return sum(solution)

    def maximum(self, config):
        return config["n"]

    def check(self, params, instance, solution):
        return None if all(solution) else "it has a 0"


class Parabola(Ones):
    """A problem whose fitnesses are fractions below zero, with no maximum."""

    def values(self, config):
        return range(-500, 501, 5)

    def fitness(self, config, solution):
        return -sum((gene - 1) ** 2 for gene in solution) / 7

    def maximum(self, config):
        return None


class Shuffled(Parabola):
    permutation = True

    def values(self, config):
        return range(10, 10 + config["n"])

    def fitness(self, config, solution):
        return sum(place * gene for place, gene in enumerate(solution))


@pytest.fixture(scope="module")
def queens():
    return runpy.run_path(str(EXAMPLES / "ga_queens.py"))["GaQueens"]()


def test_options_gain_the_settings():
    config = configure(Ones(), n="40", elites="2")
    assert config == {
        "n": 40,
        "population": 50,
        "elites": 2,
        "generations": 10_000,
        "mutation": 0.025,
        "crossover": 1.0,
    }
    assert configure(Ones(), **config) == config


def test_options_may_change_a_default():
    class Crowd(Length):
        population: int = 200

    class Crowded(Ones):
        options = Crowd

    assert configure(Crowded())["population"] == 200
    with pytest.raises(InputError, match="population must be from 2"):
        configure(Crowded(), population=1)


def test_evaluations_are_the_calls_of_the_fitness():
    problem = Ones()
    run = run_whole(problem, configure(problem), 1)
    assert (run.best, run.best_fitness, run.at_maximum) == ([1] * 30, 30, True)
    assert run.evaluations == problem.calls == 50 + 45 * run.generations
    assert run.history[-1] == [run.generations, run.evaluations, 30]
    assert isinstance(run.best_fitness, int)


@given(
    kind=st.sampled_from([Ones, Parabola, Shuffled]),
    n=st.integers(1, 40),
    elites=st.integers(0, 6),
    seed=st.integers(0, 2**63 - 1),
    allowances=st.lists(st.integers(-1, 60), min_size=1, max_size=4),
)
def test_any_slicing_gives_the_same_run(kind, n, elites, seed, allowances):
    problem = kind()
    config = configure(problem, n=n, population=7, elites=elites, generations=25)
    run = run_whole(problem, config, seed)
    assert run_sliced(problem, config, seed, cycle(allowances))[0] == run
    assert problem.fitness(config, run.best) == run.best_fitness == run.history[-1][2]
    assert set(run.best) <= set(problem.values(config))
    assert run.at_maximum or run.generations == 25


@pytest.mark.parametrize("score", [math.nan, math.inf])
def test_a_fitness_that_is_no_number_or_would_beat_all_is_refused(score):
    class Broken(Ones):
        def fitness(self, config, solution):
            return score

    with pytest.raises(ValueError, match=f"gave the fitness {score}"):
        run_whole(Broken(), configure(Broken()), 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n": 0}, "from 1 to 10,000 genes"),
        ({"n": 10**30}, "from 1 to 10,000 genes"),
        ({"n": 10_000, "population": 101}, "at most 100 with 10,000 genes"),
    ],
)
def test_sizes_past_the_limits_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        configure(Ones(), **settings)


@pytest.mark.parametrize(
    ("base", "choices", "message"),
    [
        (Ones, [], "from 1 to 65,536 values"),
        (Ones, range(10**30), "from 1 to 65,536 values"),
        (Shuffled, range(29), "30 genes cannot have 29 values"),
    ],
)
def test_impossible_values_are_refused(base, choices, message):
    class Odd(base):
        def values(self, config):
            return choices

    with pytest.raises(InputError, match=message):
        configure(Odd())


@pytest.mark.parametrize("n", [1, 8, 20])
def test_the_example_places_queens(queens, n):
    config = configure(queens, n=n)
    runs = [run_whole(queens, config, seed) for seed in range(1, 6)]
    assert [queens.check(config, None, run.best) for run in runs] == [None] * 5


def test_the_example_fails_where_there_is_no_solution(queens):
    config = configure(queens, n=3, generations=20)
    run = run_whole(queens, config, 1)
    assert not run.at_maximum
    assert "attack" in queens.check(config, None, run.best)


def test_the_example_has_a_pinned_history(queens):
    run = run_whole(queens, configure(queens, n=12), 1)
    assert run.best == [2, 10, 6, 11, 1, 8, 4, 12, 9, 3, 5, 7]
    assert run.history == [[0, 50, 21], [1, 95, 22], [3, 185, 23], [77, 3515, 24]]


def test_definitions_import_without_numba():
    code = "import sys, vuelta.service.problems.ga_sudoku.definition; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
