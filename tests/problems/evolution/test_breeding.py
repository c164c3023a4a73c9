"""The operators, measured against the probabilities that define them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, chisquare

from vuelta.service.algorithms.genetic import integers, permutations
from vuelta.service.algorithms.genetic.loop import end_generation
from vuelta.service.algorithms.genetic.mutation_gaps import (
    BUCKETS,
    CERTAIN,
    NO_MUTATION,
    TOSSES,
    gap_table,
)
from vuelta.service.algorithms.genetic.options import NEVER
from vuelta.service.algorithms.genetic.population import make_parameters, start_or_resume

UNLIKELY = 0.001
ONLY_ONES = np.ones(1, np.uint16)


def scored(genomes, fitness, restart_after=NEVER, seed=1, **settings):
    """Return a population whose first generation is this one."""
    size, genes = np.shape(genomes)
    config = {"elites": 0, "generations": 100, "mutation": 0, "crossover": 0} | settings
    parameters = make_parameters(config, genes, np.inf, restart_after)
    population, _ = start_or_resume(parameters, size, seed, None)
    population.genomes[:size, :genes] = genomes
    population.fitness[:] = fitness
    end_generation(population, size)
    return population, parameters


def numbered(size, genes):
    return np.repeat(np.arange(size)[:, None], genes, axis=1)


@given(st.floats(0, 1))
def test_gaps_are_geometric(probability):
    weights = np.zeros(BUCKETS)
    for bucket, entry in enumerate(gap_table(probability).tolist()):
        odds, alias = divmod(entry, BUCKETS)
        weights[bucket] += odds
        weights[alias] += TOSSES - odds
    law = (1 - probability) ** np.arange(BUCKETS)
    law[:NO_MUTATION] *= probability
    assert weights / CERTAIN == pytest.approx(law, abs=1e-7)


@pytest.mark.parametrize("probability", [0, 0.0005, 0.03, 0.5, 1])
def test_every_gene_mutates_with_its_probability(probability):
    population, parameters = scored(np.zeros((10_000, 37)), 0, mutation=probability, elites=3)
    assert integers.breed(population, parameters, ONLY_ONES) == 9_997
    children, elites = population.genomes[:9_997, :37], population.genomes[9_997:, :37]
    assert binomtest(int(children.sum()), children.size, probability).pvalue > UNLIKELY
    assert not probability or chisquare(children.sum(axis=0)).pvalue > UNLIKELY
    assert not elites.any()


def test_parents_win_tournaments_of_two():
    genomes = numbered(10_000, 1) % 10
    population, parameters = scored(genomes, genomes[:, 0])
    integers.breed(population, parameters, ONLY_ONES)
    expected = (2 * np.arange(10) + 1) * 100
    assert chisquare(np.bincount(population.genomes[:, 0]), expected).pvalue > UNLIKELY


@pytest.mark.parametrize("probability", [0.3, 1])
def test_crossover_cuts_once_anywhere_inside(probability):
    population, parameters = scored(numbered(10_000, 37), 0, crossover=probability)
    integers.breed(population, parameters, ONLY_ONES)
    cuts = np.diff(population.genomes[:, :37]) != 0
    assert cuts.sum(axis=1).max() == 1
    assert cuts.sum() / 10_000 == pytest.approx(probability, abs=0.02)
    assert chisquare(cuts.sum(axis=0)).pvalue > UNLIKELY


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=40), st.data())
def test_the_fittest_are_kept_and_ties_go_to_children(fitness, data):
    size = len(fitness)
    elites = data.draw(st.integers(0, size - 1))
    population, parameters = scored(numbered(size, 20), fitness, elites=elites, mutation=1)
    children = integers.breed(population, parameters, ONLY_ONES)
    kept = sorted(range(size), key=lambda row: -fitness[row])[:elites][::-1]
    assert population.genomes[children:size, :20].tolist() == [[row] * 20 for row in kept]
    assert population.fitness[children:].tolist() == [fitness[row] for row in kept]


def test_a_stalled_population_starts_again_and_keeps_its_best():
    population, parameters = scored(numbered(5, 3), [0, 0, 9, 0, 0], restart_after=3, elites=1)
    new = []
    for _ in range(9):
        new.append(integers.breed(population, parameters, ONLY_ONES))
        population.fitness[: new[-1]] = 1
        assert not end_generation(population, new[-1])
    assert new == [4, 4, 4, 5, 4, 4, 4, 5, 4]
    assert population.best[:3].tolist() == [2, 2, 2]


@given(st.lists(st.integers(0, 9), min_size=1, max_size=6), st.floats(0, 1), st.integers(0, 99))
def test_permutations_stay_within_their_groups(sizes, mutation, seed):
    groups, genes = permutations.make_groups(sizes), sum(sizes)
    config = {"elites": 1, "generations": 9, "mutation": mutation, "crossover": 0.7}
    parameters = make_parameters(config, genes, np.inf)
    population, _ = start_or_resume(parameters, 12, seed, None)
    for _ in range(5):
        end_generation(population, permutations.breed(population, parameters, groups))
        genomes = population.genomes[:12, :genes]
        assert (np.sort(genomes) == np.arange(genes)).all()
        assert ((groups[:, 0] <= genomes) & (genomes < groups[:, 1])).all()


def test_first_permutations_are_uniform():
    parameters = make_parameters(
        {"elites": 0, "generations": 1, "mutation": 0, "crossover": 0}, 4, np.inf
    )
    population, _ = start_or_resume(parameters, 4_800, 1, None)
    permutations.breed(population, parameters, permutations.make_groups([4]))
    _, counts = np.unique(population.genomes, axis=0, return_counts=True)
    assert len(counts) == 24
    assert chisquare(counts).pvalue > UNLIKELY


def test_cycle_crossover_deals_out_whole_cycles():
    population, parameters = scored([[0, 1, 2, 3, 4], [1, 0, 3, 4, 2]] * 50, 0, crossover=1)
    permutations.breed(population, parameters, permutations.make_groups([5]))
    children = set(map(tuple, population.genomes[:100, :5].tolist()))
    assert children == {(0, 1, 2, 3, 4), (1, 0, 3, 4, 2), (0, 1, 3, 4, 2), (1, 0, 2, 3, 4)}
