"""A job is run by the code that it was submitted with, until its user says otherwise."""

import signal

import pytest

from tests.cluster import signal_each, worker_processes
from tests.servers import until
from tests.slicing import leave_all, new_process, solve
from vuelta.service import InputError
from vuelta.service.contract.tree import allow
from vuelta.service.plugins.code.fingerprint import fingerprint

REVERSED = "range(1, len(state) + 1)", "range(len(state), 0, -1)"
HARMLESS = "place = state.index(0) + 1", "place = 1 + state.index(0)"
RARE = "k != place", "k != place and (place, k) != (7, 6)"
"""An edit that changes only the last move, which a sample of the tree may well miss."""
SQUARES = """
    class Mine(Trial):
        name, tolerate_failures = "mine", True

        def trial(self, options, seed):
            return {"solution": [seed], "fitness": seed * seed // (seed % 3)}

        def is_solution(self, options, solution):
            return solution[0] > 0
"""


def outcomes(job, **options):
    return {each["check"]: each["outcome"] for each in job.verify(**options)}


@pytest.mark.parametrize("edit", [REVERSED, RARE, ("class Mine", "class (")])
def test_a_paused_job_goes_on_with_its_own_code(plugin, half_done, finish, caplog, edit):
    job = half_done(n=7)
    plugin.edit(*edit)
    assert finish(job.resume()) == {"count": 1854, "distinct": None, "exact": True, "stored": 0}
    assert "mine.py has changed since job 1 was submitted" in caplog.text
    assert "--restart" in caplog.text


def test_audits_use_the_jobs_own_code(plugin, client):
    plugin.add("def is_valid(self, options, solution): return True")
    job = solve(client, "mine", n=6, find="all")
    plugin.edit("k != place and ", "")
    plugin.edit("return True", "return False")
    checks = outcomes(job, recount=True, sample=0.5, processes=1)
    assert (checks["solutions"], checks["sample"], checks["recount"]) == ("ok", "ok", "ok")
    assert job.result["exact"]


def test_restart_counts_afresh_under_the_same_id(db, plugin, half_done, finish):
    job = half_done(n=7, find="all", slices=40)
    before = job.status()["code"]
    plugin.edit(*REVERSED)
    result = finish(job.resume(restart=True))
    assert result == {"count": 1854, "distinct": None, "exact": True, "stored": 1854}
    status = job.status()
    assert status["code_versions"] == [status["code"]] != [before]
    assert job.results()[0]["branch"] == "7"
    assert "mismatch" not in outcomes(job).values()


def test_restart_finds_the_submitted_file_or_takes_another(plugin, half_done, finish, monkeypatch):
    monkeypatch.delenv("VUELTA_PLUGINS")
    first, second, third = (half_done(plugin.path, n=5, slices=2) for _ in range(3))
    plugin.edit("k != place and ", "")
    assert finish(first.resume(restart=True))["count"] == 120
    moved = plugin.path.rename(plugin.path.with_name("moved.py"))
    assert finish(second.resume(restart=True))["count"] == 44
    assert finish(third.resume(restart=True, problem=moved))["count"] == 120


def test_kept_work_is_not_exact_and_a_recount_shows_the_damage(plugin, half_done, finish, client):
    job = half_done(n=7, slices=40)
    plugin.edit(*RARE)
    assert not finish(job.resume(keep_work=True))["exact"]
    assert client.table(job)[0]["doubt"] == "its code changed along the way"
    checks = outcomes(job, recount=True, sample=0.5, processes=1)
    assert (checks["code"], checks["recount"], checks["sample"]) == (
        "mismatch",
        "mismatch",
        "skipped",
    )


def test_a_recount_settles_kept_work(db, plugin, half_done, finish):
    job = half_done(n=7)
    plugin.edit(*HARMLESS)
    result = finish(job.resume(keep_work=True))
    assert (result["count"], result["exact"]) == (1854, False)
    assert job.status()["notes"][0].startswith("Two versions of the code counted")
    assert outcomes(job, recount=True, processes=1)["recount"] == "ok"
    assert job.result["exact"]
    assert [each["path"] for each in job.code()["files"]] == ["mine.py", "earlier-1/mine.py"]


@pytest.mark.parametrize("keep_work", [False, True])
def test_comments_and_spacing_are_no_edit(plugin, half_done, finish, caplog, keep_work):
    job = half_done(n=7)
    plugin.edit("[0] * options.n", "[ 0 ]*options.n  # Empty.\n")
    assert finish(job.resume(keep_work=keep_work))["exact"]
    assert ("only in comments" in caplog.text) != keep_work


def test_modules_that_swap_their_contents_are_an_edit(plugin, half_done):
    def write(*values):
        for module, value in zip(("first", "second"), values, strict=True):
            plugin.path.with_name(f"{module}.py").write_text(f"SHIFT = {value}")

    write(0, 10)
    plugin.edit("class Mine", "import first, second\nclass Mine")
    plugin.edit("k != place", "k != place + first.SHIFT")
    job = half_done(n=7)
    write(10, 0)
    with pytest.raises(InputError, match="have changed places"):
        job.resume(keep_work=True)


def test_a_fingerprint_is_the_same_in_every_python():
    source = b'def f(x):\n\treturn f"{x!r:>{x}} {{}} # no comment" + f"""{x}\n"""  # one\n'
    assert fingerprint([source]) == fingerprint([source.replace(b"\n", b"\r\n")]) == "7016775df0de"
    assert fingerprint([source]) != fingerprint([source.replace(b"no comment", b"no  comment")])


@pytest.mark.parametrize("has_work", [False, True])
def test_a_mended_job_goes_on_if_it_has_no_work_to_lose(plugin, client, finish, has_work):
    fault = f"        assert not {'state[:2] == [3, 4]' if has_work else 'state[0]'}\n"
    plugin.edit("        place =", f"{fault}        place =")
    job = client.submit("mine", n=6)
    finish(job)
    assert job.state == "failed"
    plugin.edit(fault, "")
    if has_work:
        with pytest.raises(InputError, match=r"--restart.*--keep-work"):
            job.resume()
    result = finish(job.resume(keep_work=has_work))
    assert (result["count"], result["exact"]) == (265, not has_work)


@pytest.mark.parametrize("depth", [0, 3])
def test_work_is_not_kept_where_a_move_is_gone(plugin, half_done, depth):
    job = half_done(n=7)
    plugin.edit("k != place", f"k != place and place != {depth + 1}")
    with pytest.raises(InputError, match=r"cannot be kept.*--restart"):
        job.resume(keep_work=True)


def test_work_is_not_kept_under_another_direction(plugin, half_done):
    plugin.write(SQUARES)
    job = half_done(seeds="1-9", slices=2)
    plugin.add("minimize = True")
    with pytest.raises(InputError, match="changes whether it minimizes"):
        job.resume(keep_work=True)


def test_failed_runs_take_mended_code_and_each_run_records_its_own(db, plugin, client, finish):
    plugin.write(SQUARES)
    job = solve(client, "mine", seeds="1-9")
    before = job.status()["code"]
    plugin.edit("seed % 3", "seed % 3 or 1")
    plugin.edit("solution[0] > 0", "solution[0] > 2")
    assert finish(job.resume(failed=True))["failed"] == 0
    after = job.status()["code"]
    assert [row["code"] for row in job.results()] == [before, before, after] * 3
    assert {row["code"]: row["runs"] for row in client.stats(job)} == {before: 6, after: 3}
    assert client.compare(job, same_scale=True)[0]["codes"] == [before, after]
    assert "mismatch" not in outcomes(job).values()  # Each run is judged by its own checker.
    with client._database.read() as connection:
        in_view = connection.exec_driver_sql("SELECT code FROM runs WHERE seed = 3").scalar()
    assert in_view == after


def test_a_recount_has_every_run_by_the_mended_code(plugin, client, finish):
    plugin.write(SQUARES)
    job = solve(client, "mine", seeds="1-9")
    plugin.edit("seed % 3", "seed % 3 or 1")
    finish(job.resume(failed=True))
    assert outcomes(job, recount=True, processes=1)["recount"] == "ok"
    assert [row["runs"] for row in client.stats(job)] == [6, 3]
    assert [(row["runs"], row["doubts"]) for row in client.stats("last")] == [(9, [])]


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


@pytest.mark.parametrize(
    ("slices", "where", "find"),
    [(0, "True", "count"), (12, "state[0]", "count"), (0, "True", "first")],
)
def test_moves_that_change_with_the_same_code_fail_the_job(
    plugin, half_done, finish, monkeypatch, slices, where, find
):
    step = f"int(__import__('os').environ.get('STEP', 1)) if {where} else 1"
    plugin.edit(REVERSED[0], f"{REVERSED[0]}[:: {step}]")
    job = half_done(n=7, slices=slices, find=find)
    monkeypatch.setenv("STEP", "-1")
    finish(job.resume())
    assert "come in a fixed order" in job.status()["error"]


@pytest.mark.parametrize("celery", [False, True])
def test_one_process_serves_two_versions_in_turn(plugin, vuelta, request, monkeypatch, celery):
    if celery:
        monkeypatch.setenv("VUELTA_BROKER", request.getfixturevalue("redis").url)
    client, slow = request.getfixturevalue("client"), plugin.path.with_name("slow")
    slow.touch()
    helper = plugin.path.with_name("my_rules.py")
    helper.write_text("def allowed(k, place): return k != place")
    waiting = f"len(state) == 7 and os.path.exists({str(slow)!r}) and time.sleep(0.02)"
    plugin.edit("        place =", f"        import my_rules, os, time; {waiting}\n        place =")
    plugin.edit("k != place", "my_rules.allowed(k, place)")
    worker = vuelta.start("worker", "-j", 1, VUELTA_SLICE_SECONDS="0.1", VUELTA_PLUGINS="")
    old = client.submit("mine", n=7)
    until(lambda: old.result["count"])
    helper.write_text("def allowed(k, place): return k >= 00000")  # The same size, within a second.
    assert client.submit("mine", n=4).wait(120).result["count"] == 24
    assert old.state == "running"
    # The process is about to retire for the old version, so it may be gone already.
    signal_each(until(lambda: worker_processes(worker.pid)), signal.SIGKILL)
    slow.unlink()
    assert old.wait(120).result["count"] == 1854


def test_a_job_without_stored_code_needs_the_very_file(plugin, vuelta, client, half_done, tmp_path):
    half_done(n=7)
    leave_all(client)
    client.export(1, path=tmp_path / "bare.vuelta")
    job, other = (client.import_jobs(tmp_path / "bare.vuelta")[0] for _ in range(2))
    plugin.edit(*HARMLESS)
    assert "--keep-work" in vuelta("resume", job.id, "--here", code=2).stderr
    vuelta.start_warm("worker", "-j", 1)
    job.resume()
    until(lambda: "its version of the code" in (job.status()["waiting_for"] or ""))
    assert other.resume(restart=True).wait(120).result["count"] == 1854
    assert other.code()["files"] == []  # Its options were never verified, so it is not signed.
    plugin.edit(*reversed(HARMLESS))
    assert job.wait(120).result["count"] == 1854


def test_a_b_file_mixes_no_versions_and_leaves_out_a_refuted_count(
    plugin, client, half_done, finish
):
    old = solve(client, "mine", n=6)
    job = half_done(n=7)
    plugin.edit("k != place", "k != place and (place, k) != (6, 7)")
    finish(job.resume(keep_work=True))
    assert job.verify(recount=True, processes=1)[-1]["outcome"] == "mismatch"
    assert "its result is wrong" in job.status()["notes"][0]
    new = solve(client, "mine", n=5)
    assert client.terms(new, job) == {5: 44}
    with pytest.raises(InputError, match="another version counted 1"):
        client.terms(old, new)
