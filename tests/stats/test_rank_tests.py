"""Every p-value against SciPy or a worked example."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from vuelta.service.stats import rank_sum, ranking
from vuelta.service.stats.descriptive import describe
from vuelta.service.stats.rank_sum import mann_whitney

INF = np.inf


def few_successes(successes, runs):
    return np.array([*range(successes), *[INF] * (runs - successes)])


@pytest.mark.parametrize(("runs", "p"), [(100, 0.1212), (10, 0.0867), (100_000, 0.125)])
def test_four_successes_against_none_are_no_discovery(runs, p):
    assert mann_whitney(few_successes(4, runs), few_successes(0, runs))[0] == approx(p, abs=2e-3)


@pytest.mark.parametrize("seed", range(12))
def test_with_ties_it_is_scipys_full_permutation_test(seed):
    rng = np.random.default_rng(seed)
    first, second = (rng.integers(0, 2 + seed, rng.integers(2, 8)) for _ in range(2))
    expected = stats.mannwhitneyu(second, first, method=stats.PermutationMethod(n_resamples=INF))
    effect_size = expected.statistic / (len(first) * len(second))
    assert mann_whitney(first, second) == approx((expected.pvalue, effect_size))


@pytest.mark.parametrize(("sizes", "method"), [((31, 31), "exact"), ((500, 400), "asymptotic")])
def test_without_ties_it_is_scipys(sizes, method):
    rng = np.random.default_rng(1)
    first, second = rng.normal(0, 1, sizes[0]), rng.normal(0.3, 1, sizes[1])
    assert mann_whitney(first, second)[0] == approx(
        stats.mannwhitneyu(first, second, method=method)[1]
    )


@pytest.mark.parametrize("different", [4, 150])
def test_random_deals_come_close_to_the_exact_test(monkeypatch, different):
    first, second = np.arange(6) * different // 9, np.arange(150) % different
    exact = mann_whitney(first, second)[0]
    monkeypatch.setattr(rank_sum, "MOST_ADDITIONS", 0)
    assert 0.01 < exact < 0.9
    assert mann_whitney(first, second)[0] == approx(exact, abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_friedman_is_scipys_also_with_ties(seed):
    figures = np.random.default_rng(seed).integers(0, 4, (9, 4))
    expected = stats.friedmanchisquare(*figures.T).pvalue
    assert ranking.friedman_p(stats.rankdata(figures, axis=1)) == approx(expected)


def test_worked_examples_of_ranks():
    assert ranking.critical_difference(4, 14) == approx(1.25, abs=0.005)
    agreeing = np.array([[1.0, 2, 3]] * 3)
    assert ranking.permutation_p(agreeing) == approx(6 / 6**3)
    assert ranking.friedman_p(np.full((3, 2), 1.5)) == 1


def test_the_figures_are_numpys():
    values = np.random.default_rng(0).normal(size=30)
    found = describe(values)
    assert [found[key] for key in ("lowest", "highest", "mean", "sd", "median")] == approx(
        [values.min(), values.max(), values.mean(), values.std(ddof=1), np.median(values)]
    )
    assert found["quartiles"] == approx(np.quantile(values, [0.25, 0.75]))
    assert describe(values[:1])["sd"] is None
