import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from tests.cluster import PROGRAM, Command
from tests.servers import Postgres, Redis
from tests.warm import warm_programs
from vuelta.service import Client
from vuelta.service.catalogue import lookup

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
KEY = "the key of the tests, and of nobody else"
PLUGIN_FOLDERS = ROOT / "examples", ROOT / "tests/plugins"

# Without cached bytecode, each of the many processes would compile Vuelta's sources again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Give each problem's tests to one process, so that its kernels are compiled only once.

    xdist starts with the largest groups, so the other tests find those kernels in the cache.
    """
    for item in items:
        if item.path.parents[1] == ROOT / "tests/problems":
            item.add_marker(pytest.mark.xdist_group(item.path.parent.name))


def require(present, what):
    """Skip, unless this is a run in which a missing program is a failure."""
    if not present:
        (pytest.fail if os.environ.get("VUELTA_TEST_EVERYTHING") else pytest.skip)(f"no {what}")


@pytest.fixture(autouse=True)
def _own_settings(request, monkeypatch, tmp_path):
    """No test sees the user's database, broker, key or plug-ins.

    A test gets only the plug-ins that it is marked with, as every command would import them all.
    """
    names = [name for mark in request.node.iter_markers("plugins") for name in mark.args]
    files = [
        file for folder in PLUGIN_FOLDERS for name in names for file in folder.glob(f"{name}.py")
    ]
    monkeypatch.setenv("VUELTA_DB", str(tmp_path / "vuelta.db"))
    monkeypatch.setenv("VUELTA_PLUGINS", os.pathsep.join(map(str, files)))
    monkeypatch.setenv("VUELTA_KEY", KEY)
    monkeypatch.setattr(lookup, "_given", {})
    monkeypatch.setenv("PATH", str(PROGRAM.parent), prepend=os.pathsep)
    for name in ("BROKER", "SLICE_SECONDS", "LEASE_SECONDS", "USER", "TOKEN"):
        monkeypatch.delenv(f"VUELTA_{name}", raising=False)


@pytest.fixture(scope="session")
def corpus():
    """The folder of public test files, which are other people's and so not in the project."""
    if not os.environ.get("VUELTA_CORPUS"):
        pytest.skip("VUELTA_CORPUS does not name the folder of public test files")
    return Path(os.environ["VUELTA_CORPUS"])


@pytest.fixture(scope="session")
def postgres():
    require(Postgres.initdb, "PostgreSQL server (initdb)")
    server = Postgres("fsync=off").start()
    yield server
    server.remove()


@pytest.fixture
def redis():
    server = Redis().start()
    yield server
    server.stop()


@pytest.fixture
def real_redis(request):
    require(Redis.program, "redis-server")
    return request.getfixturevalue("redis")


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, monkeypatch):
    """Each database in turn, as VUELTA_DB."""
    if request.param == "postgres":
        server = request.getfixturevalue("postgres")
        monkeypatch.setenv("VUELTA_DB", url := server.new_database())
        # Now, before its files reach the disk: at the end, deleting them all takes 40 s.
        request.addfinalizer(lambda: server.drop_database(url))
    return os.environ["VUELTA_DB"]


@pytest.fixture
def client():
    """On VUELTA_DB: SQLite, unless the test asks for `db` first."""
    client = Client()
    yield client
    client.close()


@pytest.fixture(scope="session")
def warm():
    """A folder with a `vuelta` and a `python` that start quickly."""
    # The path of a socket has to be short, and that of pytest's folder may not be.
    with tempfile.TemporaryDirectory() as folder, warm_programs(Path(folder), PROGRAM) as programs:
        yield programs


@pytest.fixture
def vuelta(tmp_path, warm):
    command = Command(tmp_path, warm / "vuelta")
    yield command
    command.stop_all()
