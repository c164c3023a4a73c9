"""Statistics, weights and memo keys give the counts of plain arithmetic, however a job is cut."""

import textwrap
from collections import Counter
from itertools import product
from math import comb
from pathlib import Path

import pytest

from tests.slicing import new_process, solve, work_at_random
from tests.users.conftest import in_a_notebook
from tests.users.strings import (
    HOOKS,
    STRINGS,
    WHOLE_KEY,
    assert_right,
    by_arithmetic,
    counts_of,
    outcomes,
)
from vuelta.service import InputError

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_arithmetic_agrees_with_a_list_of_all_strings():
    strings = [s for s in product(range(3), repeat=5) if "21" not in "".join(map(str, s))]
    assert by_arithmetic(5, "by") == (len(strings), Counter(sum(each) - 3 for each in strings))


@pytest.mark.parametrize(
    "hooks",
    [
        *(
            "by",
            "weight",
            "pair weight inner",
            "key",
            "by key",
            "weight key inner",
            "pair weight key",
        ),
        *(
            "compiled by",
            "compiled key",
            "compiled pair weight inner",
            "compiled pair weight key inner",
        ),
    ],
)
def test_counts_do_not_depend_on_slices(strings, client, hooks):
    strings(hooks)
    for seed, find in enumerate(["count", "all"]):
        job = client.submit("mine", n=6, find=find)
        work_at_random(client, seed)
        assert_right(job, 6, hooks)
    assert job.count_solutions() == job.result["stored"] == by_arithmetic(6, hooks)[0]


@pytest.mark.parametrize("hooks", ["pair weight key inner", "compiled pair weight key inner"])
def test_remembered_counts_have_any_size(db, strings, client, hooks):
    strings(hooks)
    job = solve(client, "mine", n=60)
    assert_right(job, 60, hooks)
    assert max(map(abs, counts_of(job).values())) > 2**128


@pytest.mark.parametrize("hooks", ["key", "compiled key"])
def test_a_remembered_count_may_have_hundreds_of_digits(strings, client, hooks):
    strings(hooks, key="2 * state[0] + (state[1] == 2)")
    before, count = 1, 3
    for _ in range(1499):
        before, count = count, 3 * count - before
    job = solve(client, "mine", n=1500)
    assert job.result["count"] == count
    assert job.status()["stats"]["nodes"] < 100_000


@pytest.mark.parametrize("hooks", ["by key", "compiled key", "compiled pair weight key inner"])
def test_a_memo_that_is_too_small_only_costs_time(
    strings, client, no_descents, monkeypatch, caplog, hooks
):
    strings(hooks)
    roomy = solve(client, "mine", n=15)
    monkeypatch.setenv("VUELTA_TABLE_MB", "0.02")
    cramped = solve(client, "mine", n=15)
    assert_right(cramped, 15, hooks)
    assert "a memo is full" in caplog.text
    assert cramped.status()["stats"]["nodes"] > 1.5 * roomy.status()["stats"]["nodes"]


@pytest.mark.parametrize("compiled", ["", "compiled"])
def test_first_and_all_remember_dead_ends(strings, client, compiled):
    strings(f"key {compiled}").edit("state[0] == n", "state[0] == n and state[2] == 2 * n")
    for find in ("first", "all"):
        job = solve(client, "mine", n=30, find=find)
        assert [row["solution"][:4] for row in job.solutions()] == [[30, 2, 60, 0]]
        assert job.status()["stats"]["nodes"] < 100_000


def test_past_its_keep_a_job_counts_by_its_memo(strings, client):
    strings("by weight key")
    job = solve(client, "mine", n=30, find="all", keep=10)
    assert_right(job, 30, "by weight")
    with pytest.raises(InputError, match=f"kept only 10 of its {job.result['solutions']:,} sol"):
        job.count_solutions()


def test_a_weighted_count_is_never_taken_for_the_number_of_solutions(strings, vuelta, client):
    strings("by weight").edit("(2 - state[3]) << 55", "1 - 2 * (state[2] % 2)")
    printed = vuelta("run", "mine", 2, "--find", "all").stdout
    assert "Weighted count 2, from 8 solutions, 8 stored" in printed
    assert "For the counts by total: vuelta counts 1" in printed
    assert client.job(1).count_solutions() == 8
    assert all(row["weighted"] for row in [*client.table(1), *client.job(1).results()])

    stopped = solve(client, "mine", n=4, limit=3)
    assert (stopped.result["count"], stopped.result["solutions"]) == (None, 3)
    assert "At least 3 solutions, 3 stored" in vuelta("status", stopped.id).stdout
    assert "mismatch" not in outcomes(stopped.verify()).values()
    with pytest.raises(InputError, match="stopped at --limit 3"):
        stopped.counts()
    assert solve(client, "mine", n=2, limit=100).result["count"] == 2
    first = solve(client, "mine", n=4, find="first")
    assert first.result == {"count": 1, "distinct": None, "exact": False, "stored": 1}


def test_weights_that_cancel_do_not_mean_no_solution(strings, vuelta, client):
    strings("weight").edit("(2 - state[3]) << 55", "state[2] - 1")
    job = solve(client, "mine", n=1)
    assert "Weighted count 0, from 3 solutions" in vuelta("status", job.id).stdout


def test_an_unfinished_job_has_counts_that_are_not_exact(strings, half_done, vuelta):
    strings("by weight")
    job = half_done(n=4, slices=20)
    assert job.counts() and not any(row["exact"] for row in job.counts())
    assert " so far, from " in vuelta("status", job.id).stdout
    so_far = job.counts()
    job.cancel()
    assert job.counts() == so_far


def test_estimates_of_a_weighted_count(strings, client):
    plugin = strings("weight key")
    negative = client.submit("mine", n=9, find="estimate")
    new_process(client).drain()
    assert "needs weights of 0 or more" in negative.status()["error"]
    plugin.edit("(2 - state[3]) << 55", "4")
    result = solve(client, "mine", n=12, precision=0.2).result
    low, high = result["estimate_interval"]
    assert result["weighted"] and low <= 4 * by_arithmetic(12, "")[0] <= high


@pytest.mark.parametrize("compiled", ["", "compiled"])
@pytest.mark.parametrize(
    ("hook", "old", "new", "cause"),
    [
        ("by", "state[2] - 3", "state[2] / 4", "@count_by must give an integer or a tuple"),
        ("by", "return state[2] - 3", "state[2] - 3", "@count_by must give an integer or a tuple"),
        ("weight", "(2 - state[3]) << 55", "0.5", "@count_weight must give an integer"),
        ("key", WHOLE_KEY, "state", "@memo_key must give an integer or a tuple"),
        ("by", "state[2] - 3", "state[4]", "more than 100,000 different values"),
    ],
)
def test_what_is_not_integers_gives_no_count(strings, client, compiled, hook, old, new, cause):
    strings(f"{hook} {compiled}").edit(old, new)
    try:
        job = client.submit("mine", n=13)
    except InputError as error:
        assert cause in str(error)
    else:
        new_process(client).drain()
        assert job.state == "failed" and cause in job.status()["error"]


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        (
            HOOKS["by"] + "\n" + HOOKS["pair"],
            "two methods that are marked @count_by, total and pair",
        ),
        ("@count_by\ndef size(self): return 1", r"must be written `def size\(self, state\)`"),
        (
            "compiled = True\n@memo_key\ndef key(self, state): return 1",
            "key must be a @staticmethod",
        ),
        ("@count_by('size')\ndef size(self, state): return 1", "takes no arguments"),
    ],
)
def test_a_mark_is_never_passed_over(strings, client, members, cause):
    strings("").add(members)
    with pytest.raises(InputError, match=cause):
        client.submit("mine", n=3)


def test_only_a_backtracking_takes_marks(plugin, client):
    plugin.write("""
    class Mine(Trial):
        name = "mine"
        def trial(self, options, seed): return 1
        @count_by
        def size(self, state): return 1
    """)
    with pytest.raises(InputError, match="@count_by works only in a Backtracking"):
        client.submit("mine")


def test_a_subclass_may_override_or_drop_a_marked_method(strings, client):
    plugin = strings("by weight")
    plugin.path.write_text(
        plugin.path.read_text()
        + "class Other(Mine):\n name = 'other'\n weigh = None\n def total(self, state): return 7"
    )
    assert counts_of(solve(client, "other", n=2)) == {7: 8}


def test_a_mark_is_part_of_the_fingerprint_of_a_class(client):
    source = (
        "class Size(Options):\n    n: int\n" + STRINGS + textwrap.indent(HOOKS["weight"], "    ")
    )
    versions = source, source.replace("    @count_weight\n", "")
    weighted, plain = (solve(client, in_a_notebook(each)["Mine"], n=2) for each in versions)
    assert (weighted.result["count"], plain.result["count"]) == (10 << 55, 8)
    assert weighted.status()["code"] != plain.status()["code"]


def test_work_is_not_kept_across_a_new_statistic(strings, half_done):
    plugin = strings("")
    job = half_done(n=4)
    plugin.add(HOOKS["by"])
    with pytest.raises(InputError, match="changes whether it has a statistic"):
        job.resume(keep_work=True)


def test_the_examples(client):
    kings = solve(client, EXAMPLES / "kings.py", n=9)
    assert (kings.result["count"], counts_of(kings)[2]) == (269_718_819_131, comb(81, 2) - 272)
    assert counts_of(solve(client, EXAMPLES / "kings.py", n=4)) == {
        0: 1,
        1: 16,
        2: 78,
        3: 140,
        4: 79,
    }
    walks = solve(client, EXAMPLES / "walks.py", n=10)
    assert (walks.result["count"], walks.result["solutions"]) == (44_100, 11_025)
    assert sum(row["by"] * row["count"] for row in walks.counts()) == 1_157_296
