"""A memo key that leaves something out gives no exact count, and a true one keeps its gain."""

import pytest

from tests.in_process import before_planning
from tests.slicing import new_process, solve
from tests.users.strings import by_arithmetic, outcomes
from vuelta.service import InputError
from vuelta.service.jobs.kinds import moves
from vuelta.service.plugins.search import key_tests
from vuelta.service.submission import quick_check
from vuelta.service.verify import recount
from vuelta.workers.process.runner_cache import CachedRunner
from vuelta.workers.slices import search

WRONG_KEYS = [
    ("", "state[1]"),  # No length.
    ("", "state[0]"),  # No last digit.
    ("by", "state[0], state[1]"),  # No sum, which only the statistic needs.
    ("weight", "state[0], state[1]"),
]
LEAVES_OUT = "@memo_key leaves something out"


@pytest.fixture
def unchecked(monkeypatch):
    """Let any plug-in through the check at submission."""
    before_planning(monkeypatch, lambda found: setattr(quick_check, "SECONDS", 0))


@pytest.fixture
def patient(monkeypatch):
    """Give the check at submission the time that it may need on a busy machine."""
    before_planning(monkeypatch, lambda found: setattr(quick_check, "SECONDS", 4))


@pytest.mark.parametrize("n", [4, 40])
@pytest.mark.parametrize(("hooks", "key"), [*WRONG_KEYS, ("compiled by", "state[0], state[1]")])
def test_a_wrong_key_is_refused_at_submission(strings, client, patient, hooks, key, n):
    strings(f"{hooks} key", key)
    with pytest.raises(InputError, match=LEAVES_OUT):
        client.submit("mine", n=n)
    assert client.jobs() == []


@pytest.mark.parametrize(
    ("hooks", "key"),
    [*WRONG_KEYS, ("compiled", "state[0]"), ("compiled by", "state[0], state[1]")],
)
def test_a_running_job_rechecks_its_hits(strings, client, unchecked, no_descents, hooks, key):
    plugin = strings(f"{hooks} key", key)
    job = client.submit("mine", n=20)
    new_process(client).drain()
    status = job.status()
    assert (status["state"], status["doubt"]) == ("failed", "its memo key leaves something out")
    assert f"{LEAVES_OUT}: the state [" in status["error"]
    plugin.edit(f"return {key}\n", "return state[0], state[1], state[2], state[3]\n")
    for keeps_work in (False, True):
        with pytest.raises(InputError, match="mend the key, and use --restart"):
            job.resume(keep_work=keeps_work)
    job.resume(restart=True)
    new_process(client).drain()
    assert job.result["exact"]
    assert job.result["count"] == sum(by_arithmetic(20, hooks)[1].values())


RING = """
class Mine(Backtracking):
    name = "mine"
    options = Size

    def root(self, options):
        self.n = options.n
        return ()

    def moves(self, state):  # Bits in a ring, of which no two neighbours are set.
        is_barred = state and (state[-1] or (len(state) == self.n - 1 and state[0]))
        return [0] if is_barred else [0, 1]

    def play(self, state, bit):
        return (*state, bit)

    def is_solution(self, state):
        return len(state) == self.n

    @memo_key
    def key(self, state):
        return len(state), state[-1] if state else 0
"""


def test_descents_find_what_the_search_never_brings_to_the_leaves(
    plugin, client, unchecked, monkeypatch
):
    """The key lacks the first bit. Below a second move, all is remembered from the first."""
    plugin.write(RING)
    monkeypatch.setattr(key_tests, "SHARE", 1000)
    job = client.submit("mine", n=40)
    new_process(client).drain()
    assert LEAVES_OUT in job.status()["error"]


@pytest.mark.parametrize("compiled", ["", "compiled"])
@pytest.mark.parametrize("sum_in_key", ["state[2] % 32", "state[2] + (state[2] == 17)"])
def test_a_key_that_is_seldom_wrong(strings, client, patient, compiled, sum_in_key):
    """One is wrong only for the highest sums, and the other for one sum alone."""
    strings(f"by key {compiled}", f"state[0], state[1], {sum_in_key}")
    with pytest.raises(InputError, match=LEAVES_OUT):
        client.submit("mine", n=18)


def test_check_problem_tests_the_key(strings, client):
    strings("by key compiled")
    rows = outcomes(client.check_problem("mine", n=5))
    assert {rows[name] for name in ("memo_key", "no-memo", "textbook", "in 7 slices")} == {"ok"}
    strings("by key", "state[0], state[1]")
    assert outcomes(client.check_problem("mine", n=5))["memo_key"] == "mismatch"


def test_best_ignores_the_key_and_a_count_has_no_distinct(strings, client):
    plugin = strings("key")
    plugin.add("def images(self, options, solution): return []")
    assert solve(client, "mine", n=3).result["distinct"] is None
    assert solve(client, "mine", n=3, strategy="no-memo").result["distinct"] == 21
    plugin = strings("key", "0")
    plugin.add("def value(self, state): return state[2]")
    assert solve(client, "mine", n=4, find="best").result["value"] == 8


def test_a_recount_goes_without_the_key_where_it_can(strings, client, monkeypatch):
    monkeypatch.setattr(recount, "SHORTEST_ESTIMATE_SECONDS", 10)  # A busy machine needs longer.
    strings("by weight key")
    row = solve(client, "mine", n=6).verify(recount=True, processes=1)[-1]
    assert (row["outcome"], row["detail"]) == (
        "ok",
        "job 2 (plain-1) gives the same result, without @memo_key",
    )
    assert not client.job(2).verify(recount=True, processes=1)[-1]["detail"].count("memo")


def test_a_recount_with_the_key_settles_nothing(strings, client, half_done, finish):
    plugin = strings("key")
    job = half_done(n=40, slices=3)
    plugin.add("edited = True")
    job.resume(keep_work=True)
    assert not finish(job)["exact"]
    row = job.verify(recount=True, processes=1)[-1]
    assert row["outcome"] == "skipped" and "settles nothing" in row["detail"]
    assert not job.result["exact"]


@pytest.mark.parametrize("how", [{"sample": 1}, {"recount": True}])
def test_a_key_that_fails_a_second_count_puts_the_first_in_doubt(strings, client, tmp_path, how):
    """A file makes the key go wrong later, as one that is seldom wrong may seem to."""
    (folder := tmp_path / "elsewhere").mkdir()
    switch = f"__import__('os').path.exists({str(folder / 'wrong')!r})"
    is_worker = "'vuelta.workers.process_main' in __import__('sys').modules"
    strings("key", f"state[0], 0 if {is_worker} and {switch} else state[1]")
    job = solve(client, "mine", n=40)
    (folder / "wrong").touch()
    assert "leaves something out" in job.verify(**how, processes=1)[-1]["detail"]
    assert (job.result["exact"], job.status()["doubt"]) == (
        False,
        "its memo key leaves something out",
    )


def test_an_estimate_promises_no_time_that_it_has_not_seen(strings, client):
    strings("key")
    assert client.estimate("mine", n=12, seconds=60)["exact"]
    strings("key", "tuple(state)")
    found = client.estimate("mine", n=29, seconds=0.5)
    assert (found["cpu_seconds"], found["cpu_seconds_interval"][1]) == (None, None)
    assert any("cannot tell how much @memo_key saves" in note for note in found["notes"])


@pytest.mark.parametrize(("strategy", "is_known"), [("fast", False), ("no-memo", True)])
def test_the_time_left_is_not_guessed(strings, client, monkeypatch, strategy, is_known):
    monkeypatch.setattr(moves.ByFirstMove, "is_one_tree", lambda kind: False)  # It needs no probes.
    strings("key")
    job, process = client.submit("mine", n=3, strategy=strategy), new_process(client)
    process.work(process.claim())
    assert (job.status()["seconds_left"] is not None) == is_known


@pytest.mark.parametrize("compiled", ["", "compiled"])
def test_short_slices_keep_the_gain(strings, client, no_descents, monkeypatch, compiled):
    strings(f"key {compiled}")
    whole = solve(client, "mine", n=30).status()["stats"]["nodes"]
    job, process, step = client.submit("mine", n=30), new_process(client, 3), search._Slice.step

    def short_slice(work, path, end):
        work.allowance[0] = 1000
        following = step(work, path, end)
        work.allowance[0] = 0 if work.result.tallies[path[0]].nodes >= 1000 else 1
        return following

    monkeypatch.setattr(search._Slice, "step", short_slice)
    process.drain()
    stats = job.status()["stats"]
    assert job.result["count"] == by_arithmetic(30, "")[0]
    assert stats["slices"] > 10 and stats["nodes"] < 1.3 * whole


def test_a_memo_is_kept_until_it_has_had_as_much_time_as_its_job_before():
    class Runner:
        is_filling_memo = True

    def stay(earlier_seconds, filling_seconds):
        cached = CachedRunner(Runner(), 0, [], earlier_seconds=earlier_seconds)
        while not cached.seconds or cached.needs_its_memo:
            cached.runner.is_filling_memo = cached.seconds < filling_seconds
            cached.add_slice(1)
        return cached.seconds

    assert [stay(0, 1000), stay(100, 1000), stay(100, 5)] == [1, 100, 40]
