"""Questions about jobs whose plug-in has been edited since they ended."""

from collections import Counter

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


NUMBERS = """
@solution_property
def rise(self, options, solution):
    return solution[1] - solution[0]

@solution_property
def share(self, options, solution):
    return solution[0] / 4 if solution[0] < 4 else None

@solution_property
def high(self, options, solution):
    return [each for each in solution[:1] if each > 3]
"""


@pytest.mark.parametrize("source", ["stored", "edited", "format 2"])
def test_a_property_may_be_a_number(db, plugin, client, source):
    if source != "edited":
        plugin.add(NUMBERS)
    job = solve(client, "mine", n=6, find="all")
    if source == "edited":
        plugin.add(NUMBERS)
    if source == "format 2":
        with client._database.write() as connection:
            some = "substr(solution, 2, 1) IN ('3', '5')"
            connection.exec_driver_sql(f"UPDATE solution SET property_values = NULL WHERE {some}")
    solutions = [row["solution"] for row in job.solutions()]
    rises = Counter(each[1] - each[0] for each in solutions)
    assert [(row["by"], row["count"]) for row in job.group_solutions("rise")] == sorted(
        rises.items()
    )
    assert job.count_solutions("rise<0 and rise%2=1") == rises[-1] + rises[-3] + rises[-5]
    assert [row["by"] for row in job.group_solutions("share")] == [0.5, 0.75, None]
    assert (
        job.count_solutions("high")
        == job.count_solutions("not share<1")
        == job.count_solutions("x1>3")
    )
    with pytest.raises(InputError, match="high gives a value of the type list"):
        job.count_solutions("high>0")
    if source == "stored":
        assert "mismatch" not in [row["outcome"] for row in job.verify()]
        with client._database.read() as connection:
            rise = "CAST(property_values ->> 'rise' AS INTEGER)"
            query = f"SELECT count(*) FROM solutions WHERE {rise} = 2"
            assert connection.exec_driver_sql(query).scalar() == rises[2]
