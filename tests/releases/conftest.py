import gc
import json
import logging
import os
import shutil
import sys
from contextlib import closing
from importlib.metadata import entry_points

import pytest

from tests.releases.folders import DATABASES, Release
from tests.slicing import new_process
from vuelta.service import Client


@pytest.fixture
def release(request):
    """That of the test's folder. A test outside such a folder names it as a parameter."""
    return Release(getattr(request, "param", request.path.parent.name))


@pytest.fixture(autouse=True)
def _plugins_of_the_release(_own_settings, release, monkeypatch):
    monkeypatch.setenv("VUELTA_PLUGINS", release.plugins)


@pytest.fixture
def upgraded(release, tmp_path, monkeypatch):
    """The plug-ins after the changelog's upgrade step, which only new jobs need: an experiment's
    helpers cannot be called `minimize` or `mutate`."""
    if release.name == "release_1":
        folder = shutil.copytree(release.folder / "plugins", tmp_path / "plugins")
        for file in (folder / "darts.py", folder / "ramp.py", folder / "seating.py"):
            source = file.read_text().replace("minimize(", "_minimize(")
            file.write_text(source.replace("mutate(", "_mutate("))
        monkeypatch.setenv("VUELTA_PLUGINS", os.pathsep.join(map(str, folder.glob("*.py"))))


@pytest.fixture
def finish():
    """Work in this process on every job that is waiting. The only internals that the tests use."""
    return lambda client: new_process(client).drain()


@pytest.fixture
def stored(release, client, tmp_path):
    """The release's SQLite database as VUELTA_DB, and its jobs by name."""
    release.restore(str(tmp_path / "vuelta.db"))
    return {name: each["status"]["id"] for name, each in release.shown("sqlite").items()}


@pytest.fixture(scope="module", params=DATABASES)
def shared(request, tmp_path_factory):
    """Gives a release's database, one copy for all those tests of a file that keep apart.

    With `imported`, it is a new database into which the release's export has been imported.
    """
    made = {}

    def copy(release, imported=False):
        if (release.name, imported) not in made:
            if request.param == "postgres":
                db = request.getfixturevalue("postgres").new_database()
            else:
                db = str(tmp_path_factory.mktemp(release.name) / "vuelta.db")
            if imported:
                with closing(Client(db)) as client:
                    client.import_jobs(release.export)
            else:
                release.restore(db)
            made[release.name, imported] = db
        return made[release.name, imported]

    return copy


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """The installed `vuelta` command, called in this process to spare it the imports."""
    (script,) = entry_points(group="console_scripts", name="vuelta")
    monkeypatch.chdir(tmp_path)

    def call(*words, code=0):
        capsys.readouterr()
        digits = sys.get_int_max_str_digits()
        with monkeypatch.context() as patch:
            patch.setattr(sys, "argv", ["vuelta", *map(str, words)])
            patch.setattr(logging.getLogger("vuelta"), "handlers", [])
            with pytest.raises(SystemExit) as ending:
                script.load()()
        # Undo what the command sets for the rest of its process.
        gc.unfreeze()
        sys.set_int_max_str_digits(digits)
        printed = capsys.readouterr()
        assert (ending.value.code or 0) == code, printed
        return printed

    call.json = lambda *words, code=0: json.loads(call(*words, "--json", code=code).out)
    return call
