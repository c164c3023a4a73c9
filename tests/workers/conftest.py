import pytest


@pytest.fixture
def slow(tmp_path):
    """A job of `orders` that is given this as `slow_while` lasts until the file is removed."""
    (tmp_path / "slow").touch()
    return tmp_path / "slow"


@pytest.fixture(params=["local", "celery"])
def driver(request, monkeypatch):
    if request.param == "celery":
        monkeypatch.setenv("VUELTA_BROKER", request.getfixturevalue("redis").url)
    return request.param


@pytest.fixture
def pids(tmp_path):
    """Those that the plug-in `wild` has noted: its process's, and then its children's."""
    file = tmp_path / "pids"
    return lambda: file.exists() and [int(pid) for pid in file.read_text().split()]
