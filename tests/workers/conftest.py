import pytest


@pytest.fixture
def slow(tmp_path):
    """Make a file. A job of `orders` that has it as `slow_while` lasts until it is removed."""
    (tmp_path / "slow").touch()
    return tmp_path / "slow"


@pytest.fixture(params=["local", "celery"])
def driver(request, monkeypatch):
    if request.param == "celery":
        monkeypatch.setenv("VUELTA_BROKER", request.getfixturevalue("redis").url)
    return request.param


@pytest.fixture
def pids(tmp_path):
    """Return a reader of the ids that the plug-in `wild` notes: its process's, then its
    children's."""
    file = tmp_path / "pids"
    return lambda: file.exists() and [int(pid) for pid in file.read_text().split()]
