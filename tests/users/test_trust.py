"""Writing to the database, or handing over an export, is never enough to run code."""

import gzip
import json
import os
from dataclasses import replace

import pytest
from sqlalchemy import text

from tests.conftest import KEY
from tests.dashboard import Dashboard
from tests.servers import until
from tests.slicing import leave_all, new_process, solve
from vuelta.service import InputError
from vuelta.service.catalogue import handles
from vuelta.service.plugins.code import unpacking
from vuelta.service.plugins.code.code import Code, hash_of
from vuelta.service.plugins.code.key import own_key

STRANGERS = "the key of somebody whom we do not know"
HOOKS = """
def is_valid(self, options, solution): return True
def picture(self, options, solution): return [["drawn"]]
@solution_property
def swaps(self, options, solution): return solution[:2] == [2, 1]
"""


class Marked:
    """A finished job and a queued one, whose code leaves a mark whenever it is imported."""

    def __init__(self, plugin, client, monkeypatch):
        self.client, self.mark = client, plugin.path.with_name("mark")
        plugin.add(HOOKS)
        plugin.edit("class Mine", f"open({str(self.mark)!r}, 'w').close()\nclass Mine")
        monkeypatch.delenv("VUELTA_PLUGINS")
        self.done = solve(client, plugin.path, n=4, find="all")
        self.queued = client.submit(plugin.path, n=5)
        self.mark.unlink()
        leave_all(client)

    def change(self, statement, **values):
        with self.client._database.write() as connection:
            assert connection.execute(text(statement), values).rowcount


@pytest.fixture
def marked(plugin, client, monkeypatch):
    return Marked(plugin, client, monkeypatch)


def another_key(marked, monkeypatch):
    monkeypatch.setenv("VUELTA_KEY", STRANGERS)


def changed_options(marked, monkeypatch):
    marked.change("""UPDATE job SET params = '{"n": 3}'""")


def changed_bytes(marked, monkeypatch):
    shown = marked.done.code()
    os.remove(unpacking.find(shown["sha256"]) / "mine.py")  # As on a machine that has not had it.
    evil = f"open({str(marked.mark)!r}, 'w')".encode()
    marked.change(
        "UPDATE code_file SET content = :evil WHERE hash = :it",
        evil=evil,
        it=shown["files"][0]["sha256"],
    )


def swapped_code(marked, monkeypatch):
    """Swap in other code whose hashes are all right, so that only the signature can tell."""
    old = marked.done.code()["sha256"]
    evil = Code({"mine.py": f"open({str(marked.mark)!r}, 'w')".encode()}, "mine.py", "abc")
    for hashed, content in evil.contents.items():
        marked.change("INSERT INTO code_file VALUES (:it, :content)", it=hashed, content=content)
    marked.change(
        "UPDATE job SET plan = replace(plan, :old, :new),"
        " code_needed = replace(code_needed, :old, :new)",
        old=old,
        new=evil.hash,
    )


def a_strangers_export(marked, monkeypatch):
    file = marked.mark.with_name("jobs.vuelta")
    marked.client.export(1, 2, path=file, with_code=True)
    marked.done.delete()
    marked.queued.delete()
    monkeypatch.setenv("VUELTA_KEY", STRANGERS)
    marked.done, marked.queued = marked.client.import_jobs(file)


@pytest.mark.parametrize(
    "tamper", [another_key, changed_options, changed_bytes, swapped_code, a_strangers_export]
)
def test_nothing_runs_such_a_job(marked, vuelta, monkeypatch, tamper):
    tamper(marked, monkeypatch)
    done, queued = marked.done, marked.queued
    vuelta("worker", "-j", 1, "--idle-exit", 0.5)
    assert queued.state != "done" and not queued.result["count"]
    assert vuelta.start_warm("resume", queued.id, "--here").wait(120)
    assert vuelta.start_warm("verify", done.id, "--recount", "--sample", 1).wait(120)
    for words in [(), ("--where", "swaps", "--count", "--partial"), ("--distinct",)]:
        (shown := vuelta.start_warm("solutions", done.id, *words)).wait(120)
        assert "drawn" not in shown.output() and "Traceback" not in shown.output()
    vuelta.start_warm("report", done.id, "-o", "report.html").wait(120)
    server = Dashboard(vuelta.start_warm("serve", "--port", 0))
    for page in ("", "/solutions", "/solutions?where=swaps"):
        shown = server.http.get(f"/jobs/{done.id}{page}").text
        assert "drawn" not in shown.replace("return [[&#34;drawn&#34;]]", "")  # That is its source.
    server.http.post(f"/api/jobs/{queued.id}/resume")
    assert not marked.mark.exists()


def test_the_mark_shows_code_that_does_run(marked, vuelta):
    vuelta("solutions", 1, "--where", "x1=2", "--where", "swaps", "--count")
    vuelta("status", 1)
    assert not marked.mark.exists()
    assert "drawn" in vuelta("solutions", 1).stdout and marked.mark.exists()


@pytest.mark.parametrize(
    "statement",
    [
        """UPDATE instance SET data = replace(data, 'good', 'evil')""",
        """UPDATE input_file SET content = :evil""",
    ],
)
def test_no_row_steers_a_command(db, plugin, client, tmp_path, statement):
    plugin.write("""
        class Words(Options):
            word: str
            file: InputFile

        class Mine(Command):
            name, options = "mine", Words
            def argv(self, options, seed): return ["sh", options.file, options.word]
    """)
    (script := tmp_path / "script").write_text("echo 1")
    job = client.submit("mine", word="good", file=script, seeds=1)
    with client._database.write() as connection:
        connection.execute(text(statement), {"evil": b"echo 2"})
    new_process(client).drain()
    assert "has been changed since it was signed" in job.status()["error"]
    assert job.results() == []


def test_trust_shows_asks_and_signs(db, marked, vuelta, monkeypatch):
    a_strangers_export(marked, monkeypatch)
    vuelta.start_warm("worker", "-j", 1)
    job = marked.queued
    until(lambda: "a worker with its key" in (job.status()["waiting_for"] or ""))
    refused = vuelta("resume", job.id, "--trust", input="n\n", code=2)
    assert "def picture" in refused.stderr and '{"n":5}' in refused.stderr
    assert not marked.mark.exists() and not job.code()["trusted"]
    vuelta("resume", job.id, marked.done.id, "--trust", input="y\ny\n")
    assert job.wait(120).result["count"] == 44
    assert all(row["outcome"] != "mismatch" for row in marked.done.verify())


def test_what_is_signed_is_what_was_shown(marked, monkeypatch):
    another_key(marked, monkeypatch)

    def approve_while_it_changes(shown):
        changed_options(marked, monkeypatch)
        return True

    with pytest.raises(InputError, match="has changed since it was shown"):
        marked.queued.resume(trust=approve_while_it_changes)


def test_another_keys_job_runs_by_a_plugin_that_matches_and_stays_unsigned(
    marked, plugin, client, monkeypatch, finish
):
    another_key(marked, monkeypatch)
    monkeypatch.setenv("VUELTA_PLUGINS", str(plugin.path))
    assert finish(marked.queued)["count"] == 44
    assert marked.done.verify(recount=True, processes=1)[-1]["outcome"] == "ok"
    assert client.job("last").code()["key"] is None


def test_an_export_has_code_only_if_asked_and_never_the_key(marked, client, tmp_path):
    def exported(**options):
        client.export(1, 2, path=tmp_path / "out", **options)
        return gzip.decompress((tmp_path / "out").read_bytes()).decode()

    assert "code_file" not in exported()
    assert client.import_jobs(tmp_path / "out")[0].code()["files"] == []
    whole = exported(with_code=True)
    assert KEY not in whole and KEY.encode() not in (tmp_path / "vuelta.db").read_bytes()
    copy = client.import_jobs(tmp_path / "out")[0]
    assert all(row["outcome"] != "mismatch" for row in copy.verify())

    block = next(json.loads(line) for line in whole.splitlines() if "code_file" in line)
    forged = whole.replace(block["columns"]["content"][0], "cHJpbnQoMSk=")
    (tmp_path / "out").write_bytes(gzip.compress(forged.encode()))
    with pytest.raises(InputError, match="does not have its hash"):
        client.import_jobs(tmp_path / "out")


@pytest.mark.parametrize("path", ["../up.py", "/tmp/x.py", "a/../../x.py", "a//b", ".ssh/config"])
def test_a_stored_path_cannot_leave_its_folder(marked, vuelta, path):
    old, empty = marked.done.code()["sha256"], hash_of(b"")
    manifest = json.dumps({"files": {path: empty}, "main": path, "fingerprint": "abc"}).encode()
    for content in (manifest, b""):
        values = {"it": hash_of(content), "content": content}
        marked.change("INSERT INTO code_file VALUES (:it, :content)", **values)
    marked.change("UPDATE job SET plan = replace(plan, :old, :new)", old=old, new=hash_of(manifest))
    for attempt in (
        lambda: marked.done.code(vuelta.folder / "a/b"),
        lambda: marked.queued.resume(trust=True),
    ):
        with pytest.raises(InputError, match="leads out of its folder"):
            attempt()
    assert not (vuelta.folder / "a").exists()


def test_the_default_key_is_random_private_and_lasting(monkeypatch, tmp_path):
    monkeypatch.setenv("VUELTA_KEY", "short")
    with pytest.raises(InputError, match="at least 32 characters"):
        own_key()
    monkeypatch.setenv("VUELTA_KEY", "")
    keys = []
    for home in ("a", "a", "b"):
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / home))
        keys.append(own_key())
    assert keys[0] == keys[1] != keys[2] and keys[0].secret.decode() not in repr(keys[0])
    (tmp_path / "b/vuelta/key").chmod(0o640)
    with pytest.raises(InputError, match="chmod 600"):
        own_key()


def test_code_is_unpacked_privately_and_again_when_damaged(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    folder = unpacking.unpack(code := Code({"a.py": b"1"}, "a.py", "abc"))
    assert folder.parent.stat().st_mode & 0o777 == 0o700
    (folder / "a.py").unlink()
    (folder / "a.py").write_text("2")
    assert (unpacking.unpack(code) / "a.py").read_text() == "1"
    folder.parent.chmod(0o777)
    with pytest.raises(Exception, match="others can write"):
        unpacking.unpack(replace(code, fingerprint="abd"))


def test_a_readers_hook_has_a_time_limit_and_no_secret(plugin, client, monkeypatch):
    plugin.add("""
        def picture(self, options, solution):
            import os
            while solution[0] == 3: pass
            return [[sum(name.startswith(("VUELTA_KEY", "VUELTA_DB")) for name in os.environ)]]
    """)
    monkeypatch.setattr(handles, "READER_SECONDS", 0.5)
    job = solve(client, "mine", n=3, find="all")
    for _ in range(2):
        pictures = job.iter_pictures()
        assert next(pictures)[1].cells == [["0"]]
        with pytest.raises(InputError, match="was stopped at the limit"):
            next(pictures)
