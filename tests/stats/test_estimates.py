from itertools import count

import numpy as np
import pytest
from pytest import approx

from vuelta.service import InputError
from vuelta.service.jobs import probes
from vuelta.service.jobs.deadline import Deadline
from vuelta.service.jobs.job_tree import JobTree
from vuelta.service.jobs.plans import plan
from vuelta.service.jobs.progress import share_done
from vuelta.service.jobs.records import Remainder


@pytest.fixture
def counted_time(monkeypatch):
    """Deadlines pass after a number of looks, so that no test depends on the machine's speed."""

    def begin(deadline):
        deadline.looks = count()
        return deadline

    passed = property(
        lambda deadline: next(deadline.looks) > 1000 * deadline._seconds, lambda *_: None
    )
    monkeypatch.setattr(Deadline, "__enter__", begin)
    monkeypatch.setattr(Deadline, "passed", passed, raising=False)
    monkeypatch.setattr(probes, "SUBTREE_SECONDS", 0)
    monkeypatch.setattr(Deadline, "allowances", lambda deadline: [deadline.allow(1)])


@pytest.mark.parametrize(
    ("problem", "options", "nodes", "solutions"),
    [
        ("queens", {"n": 10, "strategy": "textbook"}, 35_538, 724),
        ("subsets", {"n": 11}, 2047, 2048),
    ],
)
def test_probes_are_unbiased(counted_time, problem, options, nodes, solutions):
    samples = probes.probe(JobTree.of(plan(problem, options)), seconds=12, seed=1)
    assert np.mean(samples, axis=0)[1:3] == approx([nodes, solutions], rel=0.1)


def test_no_solution_found_is_not_zero(counted_time, client):
    found = client.estimate("langford", n=13, seconds=1)
    assert (found["solutions"], found["solutions_interval"], found["exact"]) == (None, None, False)
    assert found["nodes_interval"][0] < found["nodes"] < found["nodes_interval"][1]
    assert "No probe found a solution" in found["notes"][-1]


def test_a_small_search_is_simply_run(client):
    found = client.estimate("queens", n=8, strategy="textbook", seconds=100)
    assert (found["nodes"], found["solutions_interval"], found["exact"]) == (2056, [92, 92], True)
    assert client.jobs() == []


def test_an_experiment_is_refused(client):
    with pytest.raises(InputError, match="no tree"):
        client.estimate("dice")


def test_progress_follows_the_surveyed_cost():
    right_half = [Remainder((), (), 0.5, 1.0)]
    assert share_done(right_half, None) == approx(0.5)
    assert share_done(right_half, [[1, 9], [5, 5]]) == approx(0.9, abs=0.01)
    assert share_done(right_half, [[1, 9], [0, 0], [0, 0], [1, 1]]) == approx(0.9, abs=0.01)
