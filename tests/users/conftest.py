import textwrap

import pytest

from tests.slicing import new_process
from tests.users.strings import HOOKS, STRINGS, WHOLE_KEY
from vuelta.service.contract.tree import allow
from vuelta.service.plugins.search.key_tests import KeyTests

HEADER = "from vuelta.service.plugins import *\n\nclass Size(Options):\n    n: int\n\n"
DERANGEMENTS = """
class Mine(Backtracking):
    name = "mine"
    options = Size

    def root(self, options):
        return [0] * options.n

    def moves(self, state):
        place = state.index(0) + 1
        return [k for k in range(1, len(state) + 1) if k != place and k not in state]

    def play(self, state, k):
        state[state.index(0)] = k

    def is_solution(self, state):
        return 0 not in state
"""


def in_a_notebook(source):
    """Run some source as a notebook's cell, and return the notebook's globals."""
    notebook = {"__name__": "__main__"}
    exec(f"from vuelta.service.plugins import *\n{source}", notebook)
    return notebook


class PluginFile:
    """The one file in VUELTA_PLUGINS. At first it counts derangements, as `mine`."""

    def __init__(self, path):
        self.path = path
        self.write(DERANGEMENTS)

    def write(self, source):
        self.path.write_text(HEADER + textwrap.dedent(source))

    def edit(self, old, new):
        assert old in self.path.read_text()
        self.path.write_text(self.path.read_text().replace(old, new))

    def add(self, members):
        """Add members to the file's last class."""
        added = textwrap.indent(textwrap.dedent(members), "    ")
        self.path.write_text(f"{self.path.read_text()}\n{added}\n")


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    monkeypatch.setenv("VUELTA_PLUGINS", str(tmp_path / "mine.py"))
    return PluginFile(tmp_path / "mine.py")


@pytest.fixture
def strings(plugin):
    """Return a function that writes the plug-in of `strings.py`, with the hooks that are named."""

    def write(hooks, key=WHOLE_KEY):
        plugin.write(STRINGS)
        for hook in hooks.split():
            plugin.add(HOOKS[hook].replace("KEY", key))
        return plugin

    return write


@pytest.fixture
def no_descents(monkeypatch):
    """Stop the random tests of a memo key. They fill the memo, and so change a job's nodes."""
    monkeypatch.setattr(KeyTests, "after_search", lambda *arguments: None)


@pytest.fixture
def half_done(client):
    """Return a function that submits a job, and pauses it after a few short slices."""

    def start(problem="mine", slices=12, **options):
        job, process = client.submit(problem, **options), new_process(client)
        for _ in range(slices):
            lease = process.claim()
            process.monitor.allowance = allow(0)
            process.commit(lease, process.run_slice(lease))
        job.pause()
        return job

    return start


@pytest.fixture
def finish(client):
    def drain(job):
        new_process(client).drain()
        return job.result

    return drain
