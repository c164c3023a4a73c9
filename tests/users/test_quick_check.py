"""Wrong bounds, and the other faults that are looked for at submission."""

from types import SimpleNamespace

import pytest

from tests.in_process import before_planning
from tests.slicing import solve
from vuelta.service import InputError
from vuelta.service.plugins.search import bound_tests
from vuelta.service.submission import quick_check

# The first solution is worth 1, and then every other first move is pruned. So the search itself
# meets no solution that beats a bound, though the optimum is n.
HIDING = """
    class Mine(Backtracking):
        name, options, compiled, minimize = "mine", Size, COMPILED, SIGN < 0

        def root(self, options):  # The moves left, and the sum of those made.
            return [options.n, 0]

        @staticmethod
        def moves(state):
            yield 0 if state[0] > 1 or state[1] else 1
            if state[0] > 1:
                yield 1

        @staticmethod
        def play(state, move):
            state[0] -= 1
            state[1] += move

        @staticmethod
        def is_solution(state):
            return state[0] == 0

        @staticmethod
        def value(state):
            return SIGN * state[1]

        @staticmethod
        def bound(state):
            return SIGN * 1
"""
KINDS = pytest.mark.parametrize(
    ("compiled", "sign"), [(False, 1), (False, -1), (True, 1), (True, -1)]
)


@pytest.fixture(autouse=True)
def check_time(monkeypatch):
    """Give the check time to end by itself on these small trees, however busy the machine is."""
    allowed = SimpleNamespace(seconds=60)
    before_planning(monkeypatch, lambda found: setattr(quick_check, "SECONDS", allowed.seconds))
    return allowed


@pytest.fixture
def unchecked(monkeypatch):
    before_planning(monkeypatch, lambda found: setattr(quick_check, "refuse_faulty", len))


@pytest.fixture
def no_looks(monkeypatch):
    monkeypatch.setattr(bound_tests.BoundTests, "after_search", lambda *arguments: None)


def write(plugin, compiled=False, sign=1):
    plugin.write(HIDING.replace("COMPILED", str(compiled)).replace("SIGN", str(sign)))


@KINDS
def test_a_wrong_bound_is_refused_at_submission(plugin, client, compiled, sign):
    write(plugin, compiled, sign)
    with pytest.raises(InputError, match="at n=3: `bound` promises too little"):
        client.submit_sweep("mine", n=range(1, 6), find="best")
    assert client.jobs() == []
    assert solve(client, "mine", n=2, find="best").result["value"] == sign


@KINDS
def test_a_job_looks_below_what_it_prunes(
    plugin, client, finish, unchecked, monkeypatch, compiled, sign
):
    monkeypatch.setattr(bound_tests, "FIRST_SECONDS", 60)
    write(plugin, compiled, sign)
    job = client.submit("mine", n=40, find="best")
    assert not finish(job)["exact"]
    assert "promises too little" in job.status()["error"]
    plugin.edit(f"{sign} * 1\n", f"{sign} * (state[1] + state[0])\n")
    with pytest.raises(InputError, match="--restart"):
        job.resume()
    monkeypatch.setattr(bound_tests, "FIRST_SECONDS", 0.02)
    assert finish(job.resume(restart=True))["value"] == sign * 39


@pytest.mark.parametrize("compiled", [False, True])
def test_a_solution_on_the_way_shows_a_wrong_bound(
    plugin, client, finish, unchecked, no_looks, compiled
):
    write(plugin, compiled)
    plugin.edit("1 * 1\n", "0 if state[0] == 1 and state[1] == 0 else 99\n")
    job = client.submit("mine", n=6, find="best")
    finish(job)
    assert "it is 0 at [1, 0], which leads to 1 at [0, 1]" in job.status()["error"]


def test_a_recount_tests_the_bound(plugin, client, unchecked, no_looks):
    write(plugin)
    job = solve(client, "mine", n=8, find="best")
    (row,) = (each for each in job.verify(recount=True) if each["check"] == "recount")
    assert row["outcome"] == "mismatch"
    assert "promises too little" in row["detail"]
    assert (job.result["exact"], job.status()["doubt"]) == (False, "its bound promises too little")
    assert "mismatch" in [each["outcome"] for each in job.verify()]


@pytest.mark.plugins("golomb")
def test_looks_change_no_nodes(client, monkeypatch):
    looked = solve(client, "golomb", marks=5, find="best")
    monkeypatch.setattr(bound_tests.BoundTests, "after_search", lambda *arguments: None)
    assert [row["nodes"] for row in solve(client, "golomb", marks=5, find="best").results()] == [
        row["nodes"] for row in looked.results()
    ]


def test_rounding_and_errors_below_a_pruned_node_refuse_nothing(plugin, client, check_time):
    check_time.seconds = 0.4
    write(plugin)
    plugin.edit("1 * state[1]", "(0.1 + 0.2) * [0, 1][state[1]]")
    plugin.edit("1 * 1\n", "0.3\n")
    assert solve(client, "mine", n=6, find="best").result["value"] == 0.1 + 0.2


@pytest.mark.parametrize("compiled", [False, True])
def test_tiny_values_are_not_taken_for_rounding(plugin, client, compiled):
    write(plugin, compiled)
    plugin.edit("1 * state[1]", "1e-15 * state[1]")
    plugin.edit("1 * 1\n", "1e-15\n")
    with pytest.raises(InputError, match="promises too little"):
        client.submit("mine", n=4, find="best")


def test_what_cancelling_terms_leave_refuses_nothing(plugin, client):
    write(plugin)
    plugin.edit("1 * state[1]", "0.1 + 0.2 - 0.3 - (state[1] - 1) ** 2")
    plugin.edit("1 * 1\n", "0.0\n")
    assert solve(client, "mine", n=6, find="best").result["value"] == pytest.approx(0)


@pytest.mark.parametrize(
    ("value", "bound", "is_broken"),
    [(0.1 + 0.2, 0.3, False), (10**15 + 1, 1e15, True), (2**70 + 1, 2**70, True), (5, None, False)],
)
def test_only_floats_are_allowed_rounding(value, bound, is_broken):
    assert bound_tests.breaks(value, bound, 1) == is_broken


@pytest.mark.plugins("troubles")
def test_moves_that_change_are_refused(client):
    with pytest.raises(InputError, match="two searches of its first"):
        client.submit("fickle", n=12)


def test_a_solution_that_its_checker_rejects_is_refused(plugin, client):
    plugin.add("def is_valid(self, options, solution): return solution[0] == 2")
    with pytest.raises(InputError, match=r"finds \[3, 1, 2\], which is_valid rejects"):
        client.submit("mine", n=3)


@pytest.mark.parametrize("act", ["time.sleep(600)", "os.killpg(0, 9)", "1 / 0", "print('noise')"])
def test_trouble_in_the_check_is_left_to_the_job(plugin, client, check_time, capfd, act):
    check_time.seconds = 0.4
    plugin.edit("class Mine", "import os, time\nclass Mine")
    plugin.edit("        state[state.index(0)] = k", f"        {act}; state[state.index(0)] = k")
    assert client.submit("mine", n=4).state == "queued"
    assert "noise" not in capfd.readouterr().out
