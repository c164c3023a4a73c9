"""Whatever a command can do, Python can do."""

import inspect
import re
from itertools import islice
from pathlib import Path

import psutil
import pytest
from PIL import Image

from tests.slicing import solve
from vuelta.service import Client, InputError, Job

pytestmark = pytest.mark.plugins("troubles")

MANUAL = Path(__file__).parents[2] / "docs/reference/python.md"


@pytest.mark.parametrize("public", [Client, Job])
def test_the_manual_names_every_public_member(public):
    members = {name for name, _ in inspect.getmembers(public) if not name.startswith("_")}
    assert members - set(re.findall(r"`(\w+)[`(]", MANUAL.read_text())) == set()


def test_problems_are_described(client):
    listed = {row["name"]: row for row in client.problems()}
    assert (listed["knapsack"]["finds"][0], listed["dice"]["kind"]) == ("best", "seeded")
    options = {each["name"]: each for each in client.problem("orders")["options"]}
    assert (options["n"]["form"], options["n"]["required"]) == ("argument", True)
    assert (options["one_first_move"]["form"], options["one_first_move"]["default"]) == (
        "flag",
        False,
    )
    with pytest.raises(InputError, match="did you mean queens"):
        client.problem("queen")


def test_a_trace_is_lazy_and_of_the_textbook_tree(client):
    assert list(client.trace("queens", n=4, find="first"))[-1]["node"] == 19
    assert [node["move"] for node in islice(client.trace("queens", n=20), 3)] == [
        None,
        "r1c1",
        "r2c3",
    ]
    with pytest.raises(InputError, match="has no tree"):
        client.trace("dice")


def test_a_problem_is_checked(client):
    assert "mismatch" not in {row["outcome"] for row in client.check_problem("orders", n=4)}
    checks = {row["check"]: row["outcome"] for row in client.check_problem("twice", n=4)}
    assert checks["no repeats"] == "mismatch"


def test_options_in_a_mapping_are_the_problems_own(client):
    job = client.submit("orders", {"n": 3}, name="mine", one_first_move=True)
    assert job.status()["params"].items() >= {"n": 3, "one_first_move": True}.items()
    with pytest.raises(InputError, match="no option name"):
        client.submit("orders", {"n": 3, "name": "mine"})


def test_progress_is_reported_only_within_its_block(client):
    job, seen = client.submit("orders", n=3), []
    with client.on_progress(seen.append), pytest.raises(TimeoutError):
        job.wait(0)
    with pytest.raises(TimeoutError):
        job.wait(0)
    assert [(status["id"], status["state"]) for status in seen] == [(job.id, "queued")]


def test_rows_are_streamed(client):
    job = solve(client, "dice", seeds="1-3", sides="1,2", patience=99)
    assert next(job.iter_results()) == job.results()[0]
    assert [config["sides"] for config in job.configurations()] == [1, 2]
    assert list(job.iter_solutions_csv("instance=2", offset=2)) == [
        "instance,seed,solution\n",
        '2,3,"[1]"\n',
    ]
    caption, picture = next(job.iter_pictures("seed=2"))
    assert (caption, picture.cells) == ("configuration 1, seed 2", [["1"]])


def test_drawings_plots_and_reports_are_written(client, tmp_path):
    search, study = solve(client, "orders", n=3, find="all"), solve(client, "dice", seeds="1-9")
    assert search.draw(tmp_path / "a.png", where="x1=2") == {"drawn": 2, "more": False}
    assert search.draw(tmp_path / "a.svg", limit=1) == {"drawn": 1, "more": True}
    client.plot(study, path=tmp_path / "b.png")
    assert study.history(1, plot=tmp_path / "c.png") == study.history(1)
    assert {Image.open(tmp_path / f"{name}.png").format for name in "abc"} == {"PNG"}
    client.report(search, "last", path=tmp_path / "d.html")
    assert "6 solutions, 6 stored" in (tmp_path / "d.html").read_text()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda client, job: job.draw("a.png", limit=-1), "negative"),
        (lambda client, job: client.report(path="a.html"), "at least one job"),
        (lambda client, job: client.plot(path="a.png"), "nothing to plot"),
        (lambda client, job: client.plot(job, path="a.png"), "no seeds"),
    ],
)
def test_what_cannot_be_drawn_is_refused(client, call, cause):
    with pytest.raises(InputError, match=cause):
        call(client, solve(client, "orders", n=2, find="all"))


def test_a_recount_is_a_new_job(client):
    checks = solve(client, "dice", seeds="1-5").verify(recount=True, processes=1)
    assert (checks[-1]["check"], checks[-1]["outcome"]) == ("recount", "ok")
    assert client.job("last").status()["name"] == "recount of job 1"


def test_another_clients_job_is_read_from_its_own_database(client, tmp_path):
    ours, theirs = (
        solve(client, "dice", seeds="1-2"),
        solve(Client(tmp_path / "b.db"), "dice", seeds="3-5"),
    )
    assert (ours.id, client.stats(ours, theirs)[0]["runs"]) == (theirs.id, 5)


def test_options_must_be_named_and_none_means_the_default(client):
    with pytest.raises(InputError, match="by name"):
        client.submit("queens", 8)
    assert len(list(client.trace("queens", n=6, strategy=None))) == 153


def test_an_error_in_the_progress_callback_pauses_the_job(client):
    with client.on_progress(lambda status: 1 / 0), pytest.raises(ZeroDivisionError):
        client.run("orders", n=12, processes=1)
    assert client.job("last").state == "paused"


def test_a_second_run_takes_the_resting_worker_even_with_a_new_database(tmp_path):
    def run():
        client = Client(tmp_path / "a.db")
        count = client.run("queens", n=6, processes=1).result["count"]
        assert client.workers() == []
        return count, client.workers(everyone=True)[-1]["pid"]

    first = run()
    (tmp_path / "a.db").unlink()
    assert run() == first == (4, first[1])
    Client().close()
    assert not psutil.pid_exists(first[1])


def test_a_plugin_is_imported_again_when_a_file_that_it_has_read_changes(
    client, tmp_path, monkeypatch
):
    (tmp_path / "code").mkdir()
    (tmp_path / "code/a.py").write_text(f"""
from vuelta.service.plugins import Trial
NUMBER = int(open({str(tmp_path / "number")!r}).read())

class Reads(Trial):
    name = "reads"
    def trial(self, options, seed): return NUMBER
""")
    monkeypatch.setenv("VUELTA_PLUGINS", str(tmp_path / "code/a.py"))
    for number in (1, 2):
        (tmp_path / "number").write_text(str(number))
        assert client.run("reads", seeds=1, processes=1).results()[0]["best_fitness"] == number
