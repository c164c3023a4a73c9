"""Compiled operators give the very runs that they give in Python, and so does a penalty."""

import math
import random

import numba
import pytest

from vuelta.service.plugins.compiled import python_random

PLUGIN = """
import math
import numpy as np

class Mine(Evolution):
    name = "mine"
    options = Size
    minimize = True
    compiled = COMPILED
    GENES

    def size(self, config):
        return config["n"]

    def fitness(self, config, genes):
        total = 0.0
        for at in range(len(genes)):
            total += abs(genes[at] - at % 3)
        return (total,)
"""
MATE = """
def mate(self, config, mother, father, rng):
    cut = rng.randrange(1, len(mother))
    return mother[:cut] + father[cut:]
"""
SWAP = """
def mutate(self, config, genes, rng):
    one, other = rng.sample(range(len(genes)), 2)
    genes[one], genes[other] = genes[other], genes[one]
"""
NUDGE = """
def mutate(self, config, genes, rng):
    return [each + rng.gauss(0, 1) if rng.random() < 0.2 else each for each in genes]
"""
REALS = "def bounds(self, config): return -1, 3"


@pytest.fixture
def both_ways(client, plugin):
    def run(genes, *members, edit=("total", "total")):
        jobs = []
        for compiled in ("False", "True"):
            plugin.write(
                PLUGIN.replace("COMPILED", compiled).replace("GENES", genes).replace(*edit)
            )
            for each in members:
                plugin.add(each)
            jobs.append(client.run("mine", n=12, generations=30, seeds="1-3", processes=1))
        return jobs

    return run


def timeless(job):
    return [row | {"cpu_seconds": 0} for row in job.results()], job.history(1)


def draws(rng):
    deck = list(range(30))
    rng.shuffle(deck)
    whole = [rng.getrandbits(7), rng.getrandbits(50), rng.randrange(10**12), rng.randrange(-5, 5)]
    whole += [rng.randint(1, 6), rng.choice(deck), rng.choice(range(3, 99, 4))]
    whole += rng.sample(deck, 3) + rng.sample(deck, 9) + rng.sample(range(500), 20) + deck
    return (
        whole,
        [rng.random() for _ in range(700)],
        [rng.uniform(-1, 2), rng.gauss(), rng.gauss(3, 2)],
    )


def test_the_compiled_generator_draws_pythons_numbers():
    compiled_draws = numba.njit(draws)
    compiled = numba.njit(lambda state, seed: compiled_draws(python_random.seeded(state, seed)))
    for seed in (0, 1, 2**32 - 1, 2**32, 2**63 - 1, *range(10**15, 10**15 + 30)):
        assert compiled(python_random.new_state(), seed) == draws(random.Random(seed))


@pytest.mark.parametrize(
    ("genes", "members"),
    [("", [MATE]), ("permutation = True", [SWAP]), (REALS, [MATE, NUDGE])],
    ids=["bits", "permutation", "reals"],
)
def test_compiled_operators_give_the_runs_of_python(both_ways, caplog, genes, members):
    plain, compiled = both_ways(genes, *members)
    assert "stay in Python" not in caplog.text
    assert (compiled.state, compiled.status()["tree"][:11]) == ("done", "evolution-2")
    assert timeless(compiled) == timeless(plain)


def test_an_operator_that_cannot_be_compiled_stays_in_python(both_ways, caplog):
    plain, compiled = both_ways(
        "", MATE.replace("rng.randrange(1, len(mother))", "int(rng.betavariate(2, 2) * 9)")
    )
    assert "its own operators stay in Python" in caplog.text
    assert timeless(compiled) == timeless(plain)


def test_a_faulty_child_gets_the_same_words_either_way(both_ways):
    plain, compiled = both_ways("permutation = True", MATE)
    assert "is no permutation of the values" in compiled.status()["error"]
    assert compiled.status()["error"] == plain.status()["error"]


@pytest.mark.parametrize(("limit", "is_reached"), [(9, True), (-1, False)])
def test_an_infinite_penalty_is_simply_the_worst(both_ways, limit, is_reached):
    penalized = f"np.array([total if total < {limit} else math.inf])"
    plain, compiled = both_ways(REALS, edit=("(total,)", penalized))
    assert timeless(compiled) == timeless(plain)
    assert any(row["best_fitness"] < math.inf for row in plain.results()) == is_reached
    assert all(len(row["best"]) == 12 for row in plain.results())
    assert "mismatch" not in {row["outcome"] for row in compiled.verify()}
