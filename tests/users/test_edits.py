"""An edit of a plug-in never corrupts a count in silence."""

import os
import signal

import pytest

from tests.cluster import worker_processes
from tests.servers import until
from tests.slicing import new_process
from vuelta.service import InputError
from vuelta.service.problems.contract.tree import allow
from vuelta.service.problems.user_code.fingerprint import fingerprint

REVERSED = "range(1, len(state) + 1)", "range(len(state), 0, -1)"
HARMLESS = "place = state.index(0) + 1", "place = 1 + state.index(0)"
HARMFUL = {
    "the order of all moves": REVERSED,
    "the order of late moves": (REVERSED[0], f"{REVERSED[0]}[:: -1 if state[3] else 1]"),
    "a rule": ("k != place", "k != place and (place, k) != (6, 7)"),
    "which are solutions": ("0 not in state", "0 not in state and state[-1] != 1"),
    "what is stored": ("    def play(", "    def solution(self, s): return s[::-1]\n    def play("),
}


def outcomes(job, **options):
    return {each["check"]: each["outcome"] for each in job.verify(**options)}


@pytest.mark.parametrize("edit", HARMFUL)
def test_resume_refuses_after_a_harmful_edit(plugin, half_done, edit):
    job = half_done(n=7)
    plugin.edit(*HARMFUL[edit])
    with pytest.raises(InputError, match=r"--restart.*--keep-work"):
        job.resume()
    assert job.state == "paused"


def test_a_change_in_rare_solutions_is_seen_at_one_that_was_found(plugin, client, finish):
    plugin.edit("return 0 not in state", "return state == [2, 1, 4, 3, 6, 7, 5]")
    plugin.edit("place = state.index(0) + 1", "place = (state + [0]).index(0) + 1")
    job, process = client.submit("mine", n=7), new_process(client)
    process.work(process.claim())
    job.pause()
    assert job.result["count"] == 1
    plugin.edit("[2, 1, 4, 3, 6, 7, 5]", "[2, 1, 4, 3, 7, 5, 6]")
    with pytest.raises(InputError, match="has changed its"):
        job.resume()


def test_restart_counts_afresh_under_the_same_id(db, plugin, half_done, finish):
    job = half_done(n=7, find="all", slices=40)
    before = job.status()["code"]
    plugin.edit(*REVERSED)
    assert finish(job.resume(restart=True)) == {
        "count": 1854,
        "distinct": None,
        "exact": True,
        "stored": 1854,
    }
    status = job.status()
    assert status["code_versions"] == [status["code"]] != [before]
    assert job.results()[0]["branch"] == "7"
    assert "mismatch" not in outcomes(job).values()


def test_keep_work_goes_on_and_a_recount_shows_the_damage(plugin, half_done, finish, client):
    job = half_done(n=7, slices=40)
    plugin.edit("k != place", "k != place and (place, k) != (7, 6)")
    finish(job.resume(keep_work=True))
    assert "may well be wrong" in job.status()["notes"][0]
    assert client.table(job)[0]["doubt"] == "its code changed along the way"
    checks = outcomes(job, recount=True, processes=1)
    assert (checks["code"], checks["recount"]) == ("mismatch", "mismatch")


def test_a_harmless_edit_goes_on_and_a_recount_settles_it(db, plugin, half_done, finish):
    job = half_done(n=7)
    plugin.edit(*HARMLESS)
    assert finish(job.resume())["count"] == 1854
    assert job.status()["notes"][0].startswith("Two versions of the code counted")
    assert outcomes(job)["code"] == "skipped"
    assert outcomes(job, recount=True, processes=1)["recount"] == "ok"
    assert outcomes(job)["code"] == "ok"


def test_comments_and_spacing_are_no_edit(plugin, half_done, finish):
    job = half_done(n=7)
    plugin.edit("[0] * options.n", "[ 0 ]*options.n  # Empty.\n")
    assert finish(job.resume())["count"] == 1854
    assert job.status()["notes"] == []


def test_a_fingerprint_is_the_same_in_every_python():
    source = b'def f(x):\n\treturn f"{x!r:>{x}} {{}} # no comment" + f"""{x}\n"""  # one\n'
    assert fingerprint([source]) == fingerprint([source.replace(b"\n", b"\r\n")]) == "7016775df0de"
    assert fingerprint([source]) != fingerprint([source.replace(b"no comment", b"no  comment")])


@pytest.mark.parametrize("condition", ["state[:2] == [3, 4]", "state[0]"])
def test_a_mended_job_goes_on(plugin, client, finish, condition):
    fault = f"        assert not {condition}\n"
    plugin.edit("        place =", f"{fault}        place =")
    job = client.submit("mine", n=6)
    finish(job)
    assert job.state == "failed"
    plugin.edit(fault, "")
    assert finish(job.resume())["count"] == 265
    assert len(job.status()["code_versions"]) == (1 if condition == "state[0]" else 2)


@pytest.mark.parametrize("lazily", [False, True])
def test_the_users_own_modules_count_and_each_job_keeps_its_own(plugin, client, finish, lazily):
    helper = plugin.path.with_name("my_rules.py")
    helper.write_text("def allowed(k, place): return k != place")
    plugin.edit("k != place", "my_rules.allowed(k, place)")
    plugin.edit(
        *("        place =", "        import my_rules\n        place =")
        if lazily
        else ("class Mine", "import my_rules\nclass Mine")
    )
    first = client.submit("mine", n=5)
    helper.write_text("def allowed(k, place): return k >= 00000")  # The same size, within a second.
    second = client.submit("mine", n=5)
    assert (finish(first)["count"], second.result["count"]) == (44, 120)


def test_an_experiment_is_compared_by_its_stored_runs(plugin, half_done, finish):
    plugin.write("""
        class Mine(Trial):
            name = "mine"

            def trial(self, options, seed):
                return {"solution": [seed % 3], "fitness": seed, "evaluations": 1}

            def is_solution(self, options, solution):
                return solution == [0]
    """)
    job = half_done(seeds="1-9", slices=3)
    plugin.edit('"fitness": seed', '"fitness": -seed')
    with pytest.raises(InputError, match="its runs"):
        job.resume()
    plugin.edit("-seed", "seed + 0")
    assert finish(job.resume())["solved"] == 3


def test_a_slice_of_the_old_code_is_not_committed_after_a_restart(plugin, client, finish):
    job, process = client.submit("mine", n=5), new_process(client)
    lease = process.claim()
    process.monitor.allowance = allow()
    late = process.run_slice(lease)
    plugin.edit("k != place and ", "")
    job.resume(restart=True)
    process.commit(lease, late)
    process.drain()
    assert job.result["count"] == 120


def test_moves_that_change_with_the_same_code_fail_the_job(plugin, half_done, finish, monkeypatch):
    plugin.edit(REVERSED[0], f"{REVERSED[0]}[:: int(__import__('os').environ.get('STEP', 1))]")
    job = half_done(n=7)
    monkeypatch.setenv("STEP", "-1")
    finish(job.resume())
    assert "come in a fixed order" in job.status()["error"]


def test_the_command_exits_with_2(plugin, half_done, vuelta):
    half_done(n=7)
    plugin.edit(*REVERSED)
    assert "--keep-work" in vuelta("resume", "last", "--here", code=2).stderr
    assert vuelta.json("resume", "last", "--here", "--restart")["result"]["count"] == 1854


@pytest.mark.parametrize("celery", [False, True])
def test_a_worker_takes_up_an_edit_and_finishes_the_old_job(
    plugin, vuelta, request, monkeypatch, celery
):
    if celery:
        monkeypatch.setenv("VUELTA_BROKER", request.getfixturevalue("redis").url)
    client, slow = request.getfixturevalue("client"), plugin.path.with_name("slow")
    slow.touch()
    waiting = f"len(state) == 7 and os.path.exists({str(slow)!r}) and time.sleep(0.02)"
    plugin.edit("        place =", f"        import os, time; {waiting}\n        place =")
    worker = vuelta.start("worker", "-j", 1, VUELTA_SLICE_SECONDS="0.1")
    old = client.submit("mine", n=7)
    until(lambda: old.result["count"])
    plugin.edit("k != place and ", "")
    assert client.submit("mine", n=4).wait(120).result["count"] == 24
    os.kill(*worker_processes(worker.pid), signal.SIGKILL)  # Its successor inherits the old code.
    slow.unlink()
    assert old.wait(120).result["count"] == 1854


def test_a_job_whose_code_is_gone_says_what_to_do(plugin, vuelta, client):
    job = client.submit("mine", n=5)
    plugin.edit(*HARMLESS)
    vuelta.start_warm("worker", "-j", 1)
    until(lambda: f"`vuelta resume {job.id}`" in (job.status()["waiting_for"] or ""))
    assert job.resume().wait(120).result["count"] == 44


def test_a_b_file_mixes_no_versions_and_leaves_out_a_refuted_count(
    plugin, client, half_done, finish
):
    old = client.submit("mine", n=6)
    finish(old)
    job = half_done(n=7)
    plugin.edit("k != place", "k != place and (place, k) != (6, 7)")
    finish(job.resume(keep_work=True))
    assert job.verify(recount=True, processes=1)[-1]["outcome"] == "mismatch"
    assert "its result is wrong" in job.status()["notes"][0]
    new = client.submit("mine", n=5)
    finish(new)
    assert client.terms(new, job) == {5: 44}
    with pytest.raises(InputError, match="another version counted 1"):
        client.terms(old, new)
