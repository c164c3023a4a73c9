"""`verify` passes a sound job, and fails each kind of damage."""

import pytest

from tests.slicing import solve
from vuelta.service.problems.queens.definition import Queens

pytestmark = pytest.mark.plugins("troubles")

QUEENS = "queens", {"n": 8, "find": "all"}
SACK = "knapsack", {"capacity": 8, "weights": "4,3,5,2", "values": "10,40,30,20"}
DICE = "dice", {"seeds": "1-20"}
FIRST = "'[1,5,8,6,3,7,2,4]'"


def damage(client, *statements):
    with client._database.write() as connection:
        for statement in statements:
            assert connection.exec_driver_sql(statement).rowcount


def mismatches(job):
    return {check["check"] for check in job.verify() if check["outcome"] == "mismatch"}


@pytest.mark.parametrize(
    ("job", "statement", "check"),
    [
        (QUEENS, "UPDATE result SET count = '4294967300' WHERE branch = 1", "branches"),
        (QUEENS, "DELETE FROM result WHERE branch = 3", "branches"),
        (QUEENS, "UPDATE job SET count = '4294967388'", "published"),
        (QUEENS, "UPDATE tally SET count = '5' WHERE count = '4'", "tallies"),
        (QUEENS, "DELETE FROM piece WHERE id = 3", "coverage"),
        (QUEENS, f"DELETE FROM solution WHERE solution = {FIRST}", "solutions"),
        (
            QUEENS,
            f"UPDATE solution SET solution = '[5,1,8,6,3,7,2,4]' WHERE solution = {FIRST}",
            "solutions",
        ),
        (
            QUEENS,
            f"UPDATE solution SET solution = '[1,6,8,3,7,4,2,5]' WHERE solution = {FIRST}",
            "solutions",
        ),
        (QUEENS, f"UPDATE solution SET solution = '[1,' WHERE solution = {FIRST}", "solutions"),
        (SACK, "UPDATE result SET details = replace(details, '70', '71')", "branches"),
        (DICE, "DELETE FROM run WHERE seed = 4", "runs"),
        (DICE, "UPDATE run SET solved = NOT solved WHERE seed = 4", "runs"),
    ],
)
def test_damage_is_found(db, client, job, statement, check):
    job = solve(client, job[0], **job[1])
    assert mismatches(job) == set()
    damage(client, statement)
    assert check in mismatches(job)


def test_exit_codes(vuelta, client):
    solve(client, "queens", n=8)
    assert vuelta.json("verify", 1)["ok"]
    damage(client, "UPDATE result SET count = '9' WHERE branch = 1")
    assert "mismatch" in vuelta("verify", 1, code=1).stdout
    vuelta("verify", client.submit("queens", n=8).id, code=1)


def test_a_recount_finds_a_kernel_that_is_wrong_by_2_to_the_32(vuelta, client, monkeypatch):
    build = Queens.tree

    def faulty(*arguments):
        tree = build(*arguments)
        explore = tree.explore

        def overcount(path, request):
            found = explore(path, request)
            found.count += 2**32
            return found

        tree.explore = overcount
        return tree

    sound = solve(client, "queens", n=9, given="r5c2")
    with monkeypatch.context() as patch:
        patch.setattr(Queens, "tree", faulty)
        wrong = solve(client, "queens", n=9, given="r5c2")
    assert mismatches(wrong) == set()  # It is consistent, and nothing is published for it.
    assert (
        vuelta.json("verify", wrong.id, "--recount", code=1)["checks"][-1]["outcome"] == "mismatch"
    )
    assert vuelta.json("verify", sound.id, "--recount")["ok"]
    assert client.job("last").status()["tree"] != sound.status()["tree"]


@pytest.mark.parametrize(
    ("problem", "options"), [SACK, DICE, ("knight", {"board": 5, "start": "r1c1", "find": "all"})]
)
def test_other_jobs_are_recounted(vuelta, client, problem, options):
    solve(client, problem, **options)
    assert vuelta.json("verify", 1, "--recount")["checks"][-1]["outcome"] == "ok"
