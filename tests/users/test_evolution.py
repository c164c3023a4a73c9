"""What an `Evolution` may add: real genes, other operators, a budget and a compiled fitness."""

from itertools import pairwise

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from tests.slicing import solve, work_at_random
from vuelta.service import InputError
from vuelta.service.algorithms.genetic.loop import end_generation
from vuelta.service.algorithms.genetic.population import make_parameters, start_or_resume
from vuelta.service.plugins.evolution.genomes import Permutation, Reals

SLOPE = """
    class Mine(Evolution):
        name, options, minimize = "mine", Size, True

        def size(self, config):
            return config["n"]

        def bounds(self, config):
            return [(gene - 1, gene + 2) for gene in range(config["n"])]

        def fitness(self, config, solution):
            total = 0 * config["n"]
            for gene in solution:
                total += gene
            return total
"""
BOUNDS = """def bounds(self, config):
        return [(gene - 1, gene + 2) for gene in range(config["n"])]"""
GENOMES = {"reals": BOUNDS, "bits": "", "permutation": "permutation = True"}


def timeless(job):
    return [row | {"cpu_seconds": 0} for row in job.results()], job.history(1)


def children_of(genome, mother, father, crossover, mutation, count=4000):
    config = {"elites": 0, "generations": 1, "crossover": crossover, "mutation": mutation}
    parameters = make_parameters(config, genome.genes, np.inf)
    population, _ = start_or_resume(parameters, count, 1, None, genome.gene_type)
    end_generation(population, 0)
    population.genomes[:count, : genome.genes] = [mother, father] * (count // 2)
    genome.breed(population, parameters, genome.operators)
    return population.genomes[:count, : genome.genes]


@pytest.mark.parametrize("as_twins", [False, True])
def test_crossover_and_mutation_have_debs_distributions(as_twins):
    genome = Reals(np.array([[-1000.0], [1000.0]]), 2, mutation_eta=20, as_twins=as_twins)
    spreads = np.abs(children_of(genome, [-1], [1], 1, 0)[:, 0])
    assert (spreads == 1).mean() == approx(0.75, abs=0.03)  # One parent twice, or not crossed.
    crossed = spreads[::2][spreads[::2] != 1]  # A twin has its sibling's.
    assert stats.kstest(crossed, lambda b: np.where(b < 1, b**3 / 2, 1 - b**-3.0 / 2)).pvalue > 0.01
    steps = children_of(genome, [0], [0], 0, 1)[:, 0] / 2000
    assert stats.kstest(np.abs(steps), lambda d: 1 - (1 - d) ** 21).pvalue > 0.01
    assert (steps > 0).mean() == approx(0.5, abs=0.03)


def test_order_crossover_and_inversion():
    genome = Permutation(range(6), by_order=True, by_inversion=True)
    parents = [0, 1, 2, 3, 4, 5], [3, 5, 0, 4, 2, 1]
    stretches = [(start, end) for start in range(6) for end in range(start + 1, 7)]
    expected = set()
    for mother, father in (parents, parents[::-1]):
        for start, end in stretches:
            rest = [each for each in father if each not in mother[start:end]]
            expected.add((*rest[:start], *mother[start:end], *rest[start:]))
    assert set(map(tuple, children_of(genome, *parents, 1, 0).tolist())) == expected
    plain = parents[0]
    inverted = {(*plain[:start], *plain[start:end][::-1], *plain[end:]) for start, end in stretches}
    mutants = list(map(tuple, children_of(genome, plain, plain, 0, 0.03).tolist()))
    assert inverted <= set(mutants)
    assert sum(each not in inverted for each in mutants) < 0.02 * len(mutants)


@pytest.mark.parametrize("genome", GENOMES)
def test_compiled_and_sliced_runs_are_the_plain_ones(plugin, client, genome):
    plugin.write(SLOPE)
    plugin.edit(BOUNDS, GENOMES[genome])
    plugin.edit("total += gene", "total = 1.25 * total + gene")
    settings = {"n": 9, "evaluations": 777, "seeds": "1-3"}
    whole = solve(client, "mine", **settings)
    assert [row["evaluations"] for row in whole.results()] == [777] * 3
    assert all(a["fitness"] > b["fitness"] for a, b in pairwise(whole.history(1)))
    for compiled in (False, True):
        plugin.add(f"compiled = {compiled}")
        sliced = client.submit("mine", **settings)
        work_at_random(client, seed=1, nodes=200)
        assert timeless(sliced) == timeless(whole)
        assert {row["outcome"] for row in sliced.verify()} == {"ok"}


def test_real_genes_keep_to_their_bounds_and_a_minimum_ends_the_run(plugin, client):
    plugin.write(SLOPE)
    plugin.add("def minimum(self, config): return 0")
    (run,) = solve(client, "mine", n=3, seeds=1).results()
    assert (run["best"], run["best_fitness"], run["solved"]) == ([-1, 0, 1], 0, None)
    assert run["generations"] < 500


@pytest.mark.parametrize("compiled", [False, True])
def test_selection_sees_the_last_digit_of_a_large_fitness(plugin, client, compiled):
    plugin.write(SLOPE)
    plugin.edit(BOUNDS, f"compiled = {compiled}\n    def minimum(self, config): return 2**62 + 1")
    plugin.edit('0 * config["n"]', "2**62 + 1")
    job = client.submit("mine", n=40, seeds="1-2", generations=300)
    work_at_random(client, seed=1, nodes=300)
    assert [(row["best_fitness"], sum(row["best"])) for row in job.results()] == [
        (2**62 + 1, 0)
    ] * 2
    assert job.history(1)[-2]["fitness"] > 2**62 + 1


@pytest.mark.parametrize("own", [["mate"], ["mutate"], ["mate", "mutate"]])
def test_own_operators_are_used_and_repeatable(plugin, client, own):
    plugin.write(SLOPE)
    plugin.add("def tables(self, config): return {'step': 0.125}")
    if "mate" in own:
        plugin.add("def mate(self, config, a, b, rng): return [min(pair) for pair in zip(a, b)]")
    if "mutate" in own:
        plugin.add("def mutate(self, config, x, rng, step): x[rng.randrange(len(x))] -= step")
    settings = {"n": 4, "generations": 40, "mutation": 0, "seeds": 1}
    whole, sliced = solve(client, "mine", **settings), client.submit("mine", **settings)
    work_at_random(client, seed=1, nodes=100)
    assert timeless(sliced) == timeless(whole)
    excess = whole.results()[0]["best_fitness"] - 2
    assert excess == 0 if "mutate" in own else 0 < excess < 0.5


@pytest.mark.parametrize(
    ("genome", "child", "cause"),
    [
        ("reals", "(a, b)", "one child"),
        ("bits", "[2] * 3", "not one of the values"),
        ("permutation", "[1] * 3", "no permutation"),
    ],
)
def test_a_child_that_is_no_solution_is_named(plugin, client, finish, genome, child, cause):
    plugin.write(SLOPE)
    plugin.edit(BOUNDS, f"{GENOMES[genome]}\n    def mate(self, config, a, b, rng): return {child}")
    finish(job := client.submit("mine", n=3, seeds=1))
    assert cause in job.status()["error"]


def test_a_plugins_own_option_wins_over_a_new_setting(plugin, client):
    plugin.write(SLOPE)
    plugin.edit("n: int", "n: int\n    evaluations: int = 3")
    old, new = (
        solve(client, "mine", n=2, generations=2, seeds=1),
        solve(client, "mine", n=2, vuelta_evaluations=60, seeds=1),
    )
    assert [job.results()[0]["evaluations"] for job in (old, new)] == [140, 60]
    assert not {"vuelta_evaluations", "mutation_eta"} & set(old.configurations()[0])


def test_a_fitness_may_pickle_its_own_methods(plugin, client):
    plugin.write(SLOPE)
    plugin.edit("class Mine", "import pickle\nclass Mine")
    plugin.edit('0 * config["n"]', "pickle.loads(pickle.dumps(self.size))(config)")
    assert solve(client, "mine", n=2, generations=1, seeds=1).state == "done"


def test_a_subclass_has_the_settings_and_the_defaults_of_its_base(plugin, client):
    plugin.write(SLOPE)
    plugin.edit("n: int", "n: int\n    mutation_eta: int = 3")
    plugin.edit('name, options, minimize = "mine", Size', "options, minimize = Size")
    plugin.add("default_settings = {'population': 8}")
    plugin.edit("class Mine", "class Base")
    subclass = "class Mine(Base):\n    name, default_settings = 'mine', {'elites': 1}"
    plugin.path.write_text(plugin.path.read_text() + subclass)
    (config,) = client.submit("mine", n=2, evaluations=60, vuelta_mutation_eta=5).configurations()
    wanted = {"population": 8, "elites": 1, "evaluations": 60, "mutation_eta": 3}
    assert config.items() > (wanted | {"vuelta_mutation_eta": 5}).items()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("(gene - 1, gene + 2)", "(2, 1)", "the low one first"),
        ("(gene - 1, gene + 2)", "1", "a pair for each"),
        ("total += gene", "total += self.size(config)", "mine.py, line 19"),
    ],
)
def test_bad_bounds_and_code_are_refused(plugin, client, old, new, cause):
    plugin.write(SLOPE)
    plugin.add("compiled = True")
    plugin.edit(old, new)
    with pytest.raises(InputError, match=cause):
        client.submit("mine", n=3)


@pytest.mark.plugins("tsp")
def test_the_tsp_example_is_ranked_though_its_mutation_follows_the_instance(client, corpus):
    optima = {"eil51": 426, "berlin52": 7542, "st70": 675}
    files = [corpus / f"tsp/{name}.tsp" for name in optima]
    job = solve(client, "tsp", file=files, evaluations=[2000, 50_000], seeds="1-3")
    for row, optimum in zip(client.stats(job)[1::2], optima.values(), strict=True):
        assert optimum <= row["fitness_best"] < 1.15 * optimum
    assert [(row["config"]["evaluations"], row["mean_rank"]) for row in client.rank(job)] == [
        (50_000, 1),
        (2000, 2),
    ]
