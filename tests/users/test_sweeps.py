"""Ranges of sizes, and the table of their results."""

import signal

import pytest

from tests.cluster import signal_whole
from tests.servers import until
from tests.slicing import new_process
from vuelta.service import InputError


@pytest.mark.parametrize(
    ("problem", "option", "given", "values"),
    [
        ("queens", "n", "4-6", [4, 5, 6]),
        ("queens", "n", "8, 4..5,4", [8, 4, 5]),
        ("queens", "n", range(4, 9, 2), [4, 6, 8]),
        ("knight", "board", "3x10,3x12", ["3x10", "3x12"]),
        ("knight", "board", "3x4-6,5", ["3x4", "3x5", "3x6", "5x5"]),
        ("knight", "board", [(3, 4), 4], ["3x4", "4x4"]),
    ],
)
def test_a_job_for_each_value(client, problem, option, given, values):
    client.submit("queens", n=1)
    client.submit_sweep(problem, {option: given})
    assert [row[option] for row in client.table()] == values


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("30-40", "at n=33"),
        ("9-4", "reversed"),
        ("4,x", "write it as"),
        ("1,000", "write 1000"),
        ("1-99999999999999", "limit of 1,000 jobs"),
        (range(10**15), "limit of 1,000 jobs"),
        ([], "empty"),
    ],
)
def test_a_bad_value_anywhere_stores_nothing(client, given, cause):
    with pytest.raises(InputError, match=cause):
        client.submit_sweep("queens", n=given)
    assert client.jobs() == []


def test_a_plugins_own_meaning_for_a_comma_is_kept(plugin, client):
    reading = "__import__('pydantic').BeforeValidator(lambda text: str(text).replace(',', ''))"
    plugin.edit("n: int", f"n: __import__('typing').Annotated[int, {reading}]")
    assert [job.status()["params"] for job in client.submit_sweep("mine", n="0,3")] == [{"n": 3}]


def test_run_submit_and_table(plugin, vuelta):
    assert [job["result"]["count"] for job in vuelta.json("run", "mine", "1-5")] == [0, 1, 2, 9, 44]
    assert vuelta("table", "--format", "bfile").stdout == "1 0\n2 1\n3 2\n4 9\n5 44\n"
    assert vuelta("submit", "mine", "6,7").stdout == "6\n7\n"
    assert [job["id"] for job in vuelta.json("submit", "mine", "8-8")] == [8]
    assert vuelta.json("submit", "mine", 3)["id"] == 9
    header, row = vuelta("table", 4, "--format", "csv").stdout.splitlines()
    assert header == "job,problem,state,n,count,distinct,value,exact,nodes,cpu_seconds"
    assert row.startswith("4,mine,done,4,9,,,true,")
    bfile = vuelta("table", "4-7", "--format", "bfile")
    assert (bfile.stdout, bfile.stderr.count("left out")) == ("4 9\n5 44\n", 2)
    assert [job["state"] for job in vuelta.json("cancel", "5-6", 8)] == [
        "done",
        "cancelled",
        "cancelled",
    ]
    assert "1854" in vuelta("resume", "1-7", "--here", code=1).stdout


@pytest.mark.plugins("troubles")
def test_the_index_of_a_b_file(client):
    strips = client.submit_sweep("knight", board="3x3-4", strategy="textbook")
    mixed = client.submit_sweep("orders", n="2-3", one_first_move=[False, True])
    new_process(client).drain()
    assert client.terms(strips) == {3: 0, 4: 16}
    with pytest.raises(InputError, match="differ in n, one_first_move"):
        client.terms(mixed)
    with pytest.raises(InputError, match="one problem"):
        client.terms(strips, mixed)


@pytest.mark.plugins("troubles")
def test_ctrl_c_pauses_the_rest_of_a_sweep(vuelta, client, tmp_path):
    (slow := tmp_path / "slow").touch()
    run = vuelta.start("run", "orders", "1,7,3", "--slow-while", slow, "-j", 1)
    until(lambda: [job.state for job in client.jobs()] == ["done", "running", "queued"])
    until(lambda: client.job(3).status()["waiting_for"] == "its turn in the sweep")
    signal_whole(run, signal.SIGINT)
    assert run.wait(60) == 130
    assert "vuelta resume 2-3 --here" in run.output()
    slow.unlink()
    assert [job.result["count"] for job in client.resume("1-3", here=True)] == [1, 5040, 6]
