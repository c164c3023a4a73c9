"""Compiled searches: their helpers, their cache and their errors."""

import pytest

from tests.slicing import solve
from vuelta.service import InputError

pytestmark = pytest.mark.plugins("troubles")

SUBSETS = """
    import my_helpers
    SIZES = [1, 2]

    def ones(number):
        return 0 if number == 0 else number % 2 + ones(number >> 1)

    class Mine(Backtracking):
        name, options, compiled = "mine", Size, True

        def root(self, options):  # The items left, and the subset.
            return [options.n, 0]

        @staticmethod
        def moves(state):
            return range(2 if state[0] else 0)

        @staticmethod
        def play(state, move):
            state[1] = my_helpers.twice(state[len(state) - 3]) + move
            state[0] -= 1

        @staticmethod
        def is_solution(state):
            return state[0] == 0 and ones(state[1]) == state[1].bit_count() == SIZES[1]
"""


@pytest.fixture
def subsets(plugin):
    plugin.path.with_name("my_helpers.py").write_text("def twice(x): return 4 * x / 2")
    plugin.write(SUBSETS)
    plugin.edit("state[1].bit_count()", "int(state[1]).bit_count()")
    plugin.edit("ones(state[1])", "ones(int(state[1]))")
    return plugin


def test_helpers_are_compiled_and_cached_and_an_edit_is_not(subsets, vuelta, monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))

    def estimate():
        process = vuelta.start("estimate", "mine", 6, "--json")
        assert process.wait(200) == 0, process.output()
        return "compiling" in process.output(), process.output().split('"solutions": ')[1][:2]

    assert [estimate(), estimate()] == [(True, "15"), (False, "15")]
    subsets.edit("[1, 2]", "[1, 3]")
    assert estimate() == (True, "20")


def test_a_global_that_root_sets_is_not_frozen(subsets, client):
    subsets.edit(
        "        return [options.n, 0]", "        SIZES[1] = options.n - 4\n        return [6, 0]"
    )
    assert [solve(client, "mine", n=n).result["count"] for n in (5, 6)] == [6, 15]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("state.append(1)", "append"),
        ("state[0] -= missing", "missing"),
        ("state[0] += 'a'", "iadd"),
    ],
)
def test_a_typing_error_points_at_the_line(subsets, client, line, cause):
    subsets.edit("state[0] -= 1", line)
    number = [each.strip() for each in subsets.path.read_text().splitlines()].index(line) + 1
    with pytest.raises(InputError) as refusal:
        client.submit("mine", n=0)
    message = str(refusal.value)
    assert f"mine.py, line {number}, `{line}`" in message
    assert cause in message.partition("`: ")[2]
    assert len(message) < 500


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("state[1] += 0.5 * (state[0] == 1)", "mine.py, line 28"),
        ("add(state, 0.5 * (state[0] == 1))", "not whole"),
        ("state[2 * (state[0] == 1)] += 0", "mine.py"),
    ],
)
def test_a_slip_deep_in_the_tree_fails_the_job(subsets, client, finish, line, cause):
    subsets.edit("state[0] -= 1", f"state[0] -= 1; {line}")
    subsets.edit("my_helpers.twice", "2 * ")
    subsets.edit("SIZES = ", "@__import__('numba').njit\ndef add(s, x): s[1] += x\nSIZES = ")
    job = client.submit("mine", n=6)
    finish(job)
    assert cause in job.status()["error"]


def test_a_table_that_is_asked_for_must_exist(subsets, client):
    subsets.edit("def moves(state)", "def moves(state, sizes)")
    with pytest.raises(InputError, match="moves asks for a table sizes"):
        client.submit("mine", n=3)
