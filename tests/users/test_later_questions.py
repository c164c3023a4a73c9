"""Questions about jobs whose plug-in has been edited since they ended."""

import pytest

from tests.slicing import solve
from vuelta.service import InputError

SWAPS = """
@solution_property
def swaps(self, options, solution):
    return solution[:2] == [2, 1]
"""
INVERSE = """
def images(self, options, solution):
    yield [solution.index(k) + 1 for k in range(1, options.n + 1)]
"""


def test_a_property_that_is_added_or_edited(plugin, client):
    before = solve(client, "mine", n=6, find="all")
    plugin.add(SWAPS)
    after = solve(client, "mine", n=6, find="all")
    assert before.solutions("swaps", offset=2) == after.solutions("swaps", offset=2)
    assert [before.count_solutions(each) for each in ("swaps", "not swaps")] == [9, 256]
    plugin.edit("solution[:2] == [2, 1]", "solution[0] == 2")
    assert [job.count_solutions(["swaps", "x2>1"]) for job in (before, after)] == [44, 44]
    plugin.edit("solution[0] == 2", "solution[9] == 2")
    with pytest.raises(InputError, match="swaps raises IndexError"):
        after.count_solutions("swaps")


def test_images_that_are_added_or_taken_out(plugin, client):
    before = solve(client, "mine", n=6, find="all")
    with pytest.raises(InputError, match="no symmetry is known"):
        before.solutions(distinct=True)
    plugin.add(INVERSE)
    after = solve(client, "mine", n=6, find="all")
    assert before.count_solutions(distinct=True) == (265 + 15) // 2  # 15 are their own inverse.
    assert before.solutions(distinct=True) == after.solutions(distinct=True)
    plugin.edit("def images", "def inverses")
    with pytest.raises(InputError, match="no symmetry is known"):
        after.solutions(distinct=True)


def test_a_b_file_does_not_mix_versions(plugin, client):
    first = solve(client, "mine", n=3)
    plugin.edit("k != place and ", "")
    second = solve(client, "mine", n=4)
    assert len({row["code"] for row in client.table(first, second)}) == 2
    with pytest.raises(InputError, match="another version counted 1"):
        client.terms(first, second)
