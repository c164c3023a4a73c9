"""A user's tree has limits on its depth and its first moves, and need not pay for `distinct`."""

import json

import pytest

from tests.slicing import new_process, solve
from vuelta.service import InputError

CHAIN = """
class Mine(Backtracking):
    name, options = "mine", Size

    def root(self, options):
        self.n = options.n
        return 0

    def moves(self, state):
        return [1]

    def play(self, state, move):
        return state + move

    def is_solution(self, state):
        return state == self.n
"""


@pytest.mark.parametrize("members", ["", "@memo_key\ndef key(self, state): return state"])
def test_the_limit_on_depth(plugin, client, members):
    plugin.write(CHAIN)
    plugin.add(members)
    assert solve(client, "mine", n=5000).result["count"] == 1
    job = client.submit("mine", n=5001)
    new_process(client).drain()
    assert "more than 5,000 moves deep" in job.status()["error"]


def test_a_job_that_was_stored_with_no_limit_finishes(plugin, client, finish):
    plugin.write(CHAIN)
    job = client.submit("mine", n=6000)
    with client._database.write() as connection:
        plan = json.loads(connection.exec_driver_sql("SELECT plan FROM job").scalar())
        del plan["deepest"]
        connection.exec_driver_sql("UPDATE job SET plan = ?", (json.dumps(plan),))
    assert finish(job)["count"] == 1
    assert job.verify(recount=True, processes=1)[-1]["outcome"] == "ok"


def test_endless_first_moves_are_refused(plugin, client):
    plugin.write(CHAIN.replace("[1]", "__import__('itertools').count()"))
    with pytest.raises(InputError, match="more than 100,000 first moves"):
        client.submit("mine", n=1)


def test_no_distinct_never_calls_images(plugin, vuelta, client):
    plugin.add("def images(self, options, solution): raise RuntimeError")
    assert vuelta.json("run", "mine", 4, code=1)["state"] == "failed"
    result = vuelta.json("run", "mine", 4, "--no-distinct")["result"]
    assert (result["count"], result["distinct"], result["exact"]) == (9, None, True)
    assert client.job(2).command().endswith("--no-distinct")
    assert client.job(2).verify(recount=True, processes=1)[-1]["outcome"] == "ok"
    assert solve(client, "queens", n=6, no_distinct=True).result["distinct"] is None
