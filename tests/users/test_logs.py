"""What a job's code prints reaches `vuelta logs`, and its failures reach `status`."""

import os
from multiprocessing.connection import Pipe

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.servers import until
from vuelta.service import InputError
from vuelta.service.store.jobs import logs
from vuelta.workers.output import Reader

TALKING = """
    import ctypes, logging, os, sys, time

    class Mine(Trial):
        name, options = "mine", Size

        def trial(self, options, seed):
            ACT
            return seed
"""


@pytest.fixture
def talking(plugin):
    return lambda act: plugin.write(TALKING.replace("ACT", act))


def texts(job):
    return [row["text"] for row in job.logs()]


def test_every_kind_of_output_is_tagged_with_its_run(db, talking, vuelta, client):
    talking(
        "print('print', seed); logging.getLogger(__name__).info('logged');"
        " os.system('echo shell >&2'); ctypes.CDLL(None).printf(b'C \\x1b[2J')"
    )
    worker = vuelta.start_warm("worker", "-j", 2, VUELTA_PLUGINS="")
    job = client.submit("mine", n=[1, 2], seeds="1-3").wait(120)
    # The two processes may print at once, so lines are in order only within a run.
    by_run = sorted(job.logs(seed=2), key=lambda row: row["config"])
    assert [row["text"] for row in by_run] == ["print 2", "INFO: logged", "shell", "C \x1b[2J"] * 2
    shown = vuelta("logs", job.id).stdout.splitlines()
    assert len(shown) == 24 and "[config 2, seed 3] C \\x1b[2J" in shown
    assert vuelta.json("logs", job.id, "--seed", 1) == job.logs(seed=1)
    assert "print 3" in worker.output()
    with pytest.raises(InputError, match="has no seed 4"):
        job.logs(seed=4)


def test_a_search_is_tagged_with_its_piece(plugin, vuelta):
    plugin.edit(
        "        return 0 not in state", "        return 0 not in state and not print(state)"
    )
    vuelta("run", "mine", 3, "-j", 1)
    assert set(vuelta("logs", 1).stdout.splitlines()) == {
        "[piece 1] [2, 3, 1]",
        "[piece 2] [3, 1, 2]",
    }


def test_a_run_that_hangs_can_be_followed(talking, vuelta, client):
    talking("print('begun'); time.sleep(600)")
    vuelta.start_warm("worker", "-j", 1)
    job = client.submit("mine", n=1, seeds=1)
    follower = vuelta.start_warm("logs", job.id, "--follow")
    until(lambda: follower.output() == "[seed 1] begun\n")
    job.cancel()
    assert follower.wait(120) == 0


def test_the_last_words_before_a_crash_are_kept(talking, client):
    talking("print('about to'); ctypes.string_at(0)")
    said = texts(client.run("mine", n=1, seeds=1, processes=1))
    assert said[0] == "about to" and any('"mine.py", line' in line for line in said)


def test_a_log_keeps_its_end_within_the_limit(db, talking, client, caplog):
    talking("[print(at, 'x' * 1000) for at in range(3000)]")
    said = texts(client.run("mine", n=1, seeds="1-2", processes=1))
    assert 0.95 < sum(map(len, said)) / logs.MOST_CHARACTERS <= 1
    numbers = [int(line.split()[0]) for line in said]
    assert numbers == list(range(numbers[0], 3000))
    assert "printed more than it keeps" in caplog.text


def test_a_programs_output_is_logged_and_not_echoed(plugin, vuelta):
    plugin.write("""
        class Mine(Command):
            name = "mine"
            def argv(self, options, seed): return ["sh", "-c", "echo noise >&2; sleep .1; echo 4"]
    """)
    assert "noise" not in vuelta("run", "mine", "--seeds", 7).stderr
    assert vuelta("logs", 1).stdout == "[seed 7] noise\n[seed 7] 4\n"


def test_a_failure_names_its_configuration_from_the_users_frame(talking, client):
    talking("1 / (options.n - 2)")
    error = client.run("mine", n=[1, 2], seeds=5, processes=1).status()["error"]
    assert error.splitlines()[1] == '  File "mine.py", line 13, in trial'
    assert error.endswith("That was in the run of seed 5, with n=2.")


def test_a_library_that_a_worker_lacks_reaches_status(db, plugin, vuelta, client, tmp_path):
    """Submit from a machine that has the library installed, so that it is not carried."""
    (library := tmp_path / "site-packages").mkdir()
    (library / "rare.py").write_text("__version__ = '1.5'")
    plugin.write(TALKING.replace("ACT", "pass").replace("ctypes,", "rare,"))
    with pytest.MonkeyPatch.context() as submitter:
        submitter.syspath_prepend(library)
        job = client.submit("mine", n=1, seeds=1)
    vuelta.start_warm("worker", "-j", 1, VUELTA_PLUGINS="")
    until(lambda: "No module named 'rare'" in (job.status()["waiting_for"] or ""))
    assert "import rare" in "".join(texts(job))
    assert client.submit("queens", n=4).wait(120).state == "done"
    vuelta.start_warm("worker", "-j", 1, VUELTA_PLUGINS="", PYTHONPATH=str(library))
    assert job.wait(120).state == "done"
    assert {"name": "rare", "version": "1.5"}.items() < job.code()["versions"][-1].items()


def test_code_that_cannot_be_imported_keeps_no_worker_alive(plugin, vuelta, client, tmp_path):
    plugin.edit("class Mine", "assert not __import__('os').environ.get('ON_A_WORKER')\nclass Mine")
    job = client.submit("mine", n=3)
    # The worker is idle only if a new process is ready before the import is to be tried again.
    (tmp_path / "sitecustomize.py").write_text(
        "from vuelta.workers.supervisor import abilities; abilities.DECLINED_SECONDS = 3"
    )
    settings = {"ON_A_WORKER": "1", "PYTHONPATH": str(tmp_path), "VUELTA_PLUGINS": ""}
    assert vuelta.start("worker", "-j", 1, "--idle-exit", 7, **settings).wait(120) == 0
    assert texts(job).count("AssertionError") > 1


@given(st.lists(st.integers(0, 80), max_size=6))
def test_marks_and_letters_may_be_cut_anywhere(cuts):
    stream = (
        "\0\x1e7 8 9 0 0 1 \0añ\0b\n\0\x1e1 5 1 \0no end\0\x1e1 6 1 \0\0\x1e1 7 1 \0€\n".encode()
    )
    reading, writing = Pipe(duplex=False)
    reader, found = Reader(reading), []
    for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
        os.write(writing.fileno(), stream[start:end])
        found += [(tag.job, tag.seed, text) for tag, text in reader.read()]
    assert found == [(7, 0, "añ\0b\n"), (7, 5, "no end"), (7, 7, "€\n")]
