"""Probes of a tree, and the forecasts of `vuelta estimate`."""

import random
from itertools import count

import pytest
from pytest import approx

from tests.in_process import plan
from vuelta.service import InputError
from vuelta.service.catalogue import registry
from vuelta.service.contract.tree import Tree
from vuelta.service.estimates import probes
from vuelta.service.jobs.records import Remainder
from vuelta.service.jobs.results.moments import Moments
from vuelta.service.jobs.results.progress import is_steady, share_done
from vuelta.service.jobs.searching.deadline import Deadline
from vuelta.service.jobs.searching.job_tree import JobTree
from vuelta.service.plugins.search.plain_tree import PlainTree
from vuelta.service.render import text


@pytest.fixture
def counted_time(monkeypatch):
    """Make deadlines pass after a number of looks, so that no test depends on the machine's
    speed."""

    def begin(deadline):
        deadline.looks = count()
        return deadline

    passed = property(
        lambda deadline: next(deadline.looks) > 10_000 * deadline._seconds, lambda *_: None
    )
    monkeypatch.setattr(Deadline, "__enter__", begin)
    monkeypatch.setattr(Deadline, "passed", passed, raising=False)
    monkeypatch.setattr(probes, "SUBTREE_SECONDS", 0)
    monkeypatch.setattr(Deadline, "allowances", lambda deadline: [deadline.allow(1)])


@pytest.mark.plugins("troubles")
@pytest.mark.parametrize("width", [1, 5])
@pytest.mark.parametrize(
    ("problem", "options", "nodes", "solutions"),
    [
        ("queens", {"n": 10, "strategy": "textbook"}, 35_538, 724),
        ("subsets", {"n": 8}, 255, 256),
    ],
)
def test_probes_are_unbiased(monkeypatch, width, problem, options, nodes, solutions):
    for tree in (Tree, PlainTree):
        monkeypatch.setattr(tree, "small_subtree", 30)
    prober, rng = probes.Prober(JobTree.of(plan(problem, options))), random.Random(1)
    size = 4096 // width
    found = [prober.probe(rng, width, (at + 0.5) / size) for at in range(size)]
    means = [Moments.of(each[at] for each in found).mean for at in (0, 1)]
    assert means == approx([nodes, solutions], rel=0.1)


def test_intervals_hold_the_mean_of_skewed_samples():
    rng, truth = random.Random(1), 10**6 * 2.718281828 ** (1.5**2 / 2)
    samples = ([int(10**6 * rng.lognormvariate(0, 1.5)) for _ in range(50)] for _ in range(500))
    intervals = [Moments.of(each).interval() for each in samples]
    assert sum(low <= truth <= (high or truth) for low, high in intervals) >= 0.93 * 500
    assert sum(high is None for _, high in intervals) < 0.15 * 500


def test_a_few_large_samples_give_only_a_lower_bound():
    ends = Moments.of([0] * 98 + [10**6] * 2).interval()
    assert ends == [1000, None] and text.estimated(20_000, ends) == "at least 1,000"


def test_figures_may_be_too_large_for_a_float(counted_time, client, tmp_path):
    items = [f"i{at}" for at in range(400)]
    (tmp_path / "f").write_text("\n".join([" ".join(items), *items * 10]))
    found = client.estimate("cover", file=tmp_path / "f", seconds=3)
    assert found["solutions"] == 10**400 and text.roughly(found["solutions"]) == "1.00e+400"
    assert "e+3" in text.duration(found["cpu_seconds"])


def test_a_very_long_board():
    sample = registry.built_in("knight").count_sampler({"board": "3x1000", "closed": True}).sample
    low, _ = Moments.of(round(sample(seed)) for seed in range(2)).interval()
    assert low > 10**400


@pytest.mark.plugins("langford")
def test_no_solution_found_is_not_zero(counted_time, client):
    found = client.estimate("langford", n=13, seconds=1)
    assert (found["solutions"], found["solutions_interval"], found["exact"]) == (None, None, False)
    assert found["nodes_interval"][0] < found["nodes"] < found["nodes_interval"][1]
    assert "No probe found a solution" in " ".join(found["notes"])


def test_a_small_search_is_simply_run(client):
    found = client.estimate("queens", n=8, strategy="textbook", seconds=100)
    assert (found["nodes"], found["solutions_interval"], found["exact"]) == (2056, [92, 92], True)
    assert client.jobs() == []


@pytest.mark.plugins("troubles")
def test_an_experiment_is_refused(client):
    with pytest.raises(InputError, match="no tree"):
        client.estimate("dice")


def test_progress_follows_the_probed_cost():
    right_half = [Remainder((), (), 0.5, 1.0)]
    assert share_done(right_half, None) == approx(0.5)
    assert share_done(right_half, [[1, 9]] * 8 + [[5, 5]] * 8) == approx(0.9, abs=0.01)
    assert share_done(right_half, [[2, 18], [0, 0]] * 8 + [[2, 2]] * 16) == approx(0.9, abs=0.01)


@pytest.mark.parametrize("profile", [[[1, 1]] * 8, [[9, 1]] * 255 + [[9, 10**6]], [[9, 0]] * 8])
def test_few_or_uneven_probes_are_not_trusted(profile):
    assert not is_steady(profile)
    assert share_done([Remainder((), (), 0.5, 1.0)], profile) == approx(0.5)
