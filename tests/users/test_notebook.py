"""Classes that have no file, in a real Jupyter kernel."""

import sys

import nbformat
import pytest
from nbclient import NotebookClient

from tests.servers import until
from tests.users.conftest import in_a_notebook
from vuelta.service import InputError
from vuelta.service.plugins import Backtracking, Options
from vuelta.service.plugins.code import classes

DEFINITION = """
import time
from vuelta.service import Client, InputError
from vuelta.service.plugins import Backtracking, Options

def allowed(k, place):
    return k != place

class Size(Options):
    n: int

class Mine(Backtracking):
    name, options = "mine<i>", Size

    def root(self, options):
        return [0] * options.n

    def moves(self, state):
        place = state.index(0) + 1
        return [k for k in range(1, len(state) + 1) if allowed(k, place) and k not in state]

    def play(self, state, k):
        state[state.index(0)] = k

    def is_solution(self, state):
        return 0 not in state

client = Client()
"""
READING = """
TABLE = carried("table")
class Reading(Trial):
    name = "reading"
    def trial(self, options, seed): return int(TABLE.read_text())
"""
WITH_MODULES = """
import early, enum
Mode = enum.Enum("Mode", {"A": "a", "B": "b"}, type=str, module="__main__")
class Choice(Options):
    mode: Mode = Mode.A
class Mine(Trial):
    name, options = "mine", Choice
    def trial(self, options, seed):
        from late import ONE
        return early.ONE + ONE
"""
ANOTHER_PYTHON = "from vuelta.service.plugins.code import classes; classes.PYTHON = '3.5'"
CELLS = {
    "definition": DEFINITION,
    "run": "client.run(Mine, n=7, processes=1)",
    "sweep": "client.sweep(Mine, n=range(2, 5), find='all', processes=1)",
    "table": "client.table()",
    "interrupt": """
def interrupt(status):
    raise KeyboardInterrupt
try:
    with client.on_progress(interrupt):
        client.sweep(Mine, n=[8, 6], processes=1)  # A small job could end before its pause.
except KeyboardInterrupt:
    pass
""",
    "edit": """
def allowed(k, place):
    return True
try:
    client.job(5).resume(here=True, problem=Mine)
except InputError as error:
    print(error)
client.job(5).resume(here=True).result["count"]
""",
    "source": "client.job(1).code('back'); print(open('back/class.txt').read())",
    "restart": "client.job('last').resume(here=True, problem=Mine, restart=True).result['count']",
}


def test_a_notebook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path))
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS.values())))
    runner, drawn = NotebookClient(notebook, timeout=200, kernel_name="python3"), []
    process_message = runner.process_message

    def note(message, *rest):
        drawn.append(message["content"].get("data", {}).get("text/html", ""))
        return process_message(message, *rest)

    runner.process_message = note
    runner.execute()
    shown = {name: str(cell.outputs) for name, cell in zip(CELLS, notebook.cells, strict=True)}
    assert any("<progress" in each for each in drawn)
    assert "<progress" not in shown["run"]
    assert "<b>1854 solutions</b>" in shown["run"]
    assert "mine&lt;i&gt; n=4" in shown["sweep"]
    assert "<th>count</th>" in shown["table"]
    assert "its globals allowed" in shown["run"]
    assert "vuelta resume 5-6 --here" in shown["interrupt"]
    assert "--restart" in shown["edit"] and "'14833'" in shown["edit"]
    assert "return k != place" in shown["source"]
    assert "720" in shown["restart"]


def test_a_class_in_a_function_runs_here_and_on_workers(client, vuelta):
    width = 3

    class Size(Options):
        n: int

    class Words(Backtracking):
        name, options = "words", Size

        def root(self, options):
            return options.n, ()

        def moves(self, state):
            return range(width)

        def play(self, state, move):
            return state[0] - 1, (*state[1], move)

        def is_solution(self, state):
            return not state[0]

    assert client.estimate(Words, n=3)["solutions"] == 27
    assert client.run(Words, n=4, processes=1).result["count"] == 81
    assert type(client.table()) is list
    vuelta.start_warm("worker", "-j", 1)
    assert client.submit(Words, n=2).wait(120).result["count"] == 9
    with pytest.raises(InputError, match="is no problem"):
        client.run(Size, n=4)


def test_a_class_takes_its_carried_file_and_says_which_python_it_needs(
    client, vuelta, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table").write_text("5")
    job = client.submit(in_a_notebook(READING)["Reading"], seeds=1)
    (tmp_path / "table").unlink()
    (tmp_path / "sitecustomize.py").write_text(ANOTHER_PYTHON)
    vuelta.start("worker", "-j", 1, PYTHONPATH=str(tmp_path))
    until(lambda: "and this is 3.5" in (job.status()["waiting_for"] or ""))
    assert job.resume(here=True, processes=1).results()[0]["best_fitness"] == 5
    monkeypatch.setenv("VUELTA_KEY", "another key, of somebody whom we do not know")
    with pytest.raises(InputError, match="nobody can read before it runs"):
        job.resume(trust=True)


@pytest.mark.parametrize(
    "source",
    [
        "def score(*, scale=NUMBER): return scale",
        "class Box:\n def __int__(self): return NUMBER\nscore = lambda: int(Box())",
        "class Box:\n model_scale = NUMBER\nscore = lambda: Box.model_scale",
        "import pandas\nT = pandas.Series([0] * 99 + [NUMBER] + [0] * 99)\nscore = lambda: T.sum()",
    ],
)
def test_every_edit_of_a_class_changes_its_fingerprint(source):
    mine = "class Mine(Trial):\n name = 'mine'\n def trial(self, options, seed): return score()"
    versions = (in_a_notebook(f"{source}\n{mine}".replace("NUMBER", each)) for each in "112")
    first, same, edited = (classes.pack(each["Mine"])[0].fingerprint for each in versions)
    assert first == same != edited


def test_a_class_takes_its_users_modules_and_its_own_kinds_of_option(client, tmp_path, monkeypatch):
    for module in ("early", "late"):
        (tmp_path / f"{module}.py").write_text("ONE = 1")
    monkeypatch.syspath_prepend(tmp_path)
    notebook = in_a_notebook(WITH_MODULES)
    job = client.submit(notebook["Mine"], mode=notebook["Mode"].B, seeds=1)
    del sys.modules["early"]
    for module in ("early", "late"):
        (tmp_path / f"{module}.py").write_text("ONE = 100")
    assert job.resume(here=True, processes=1).results()[0]["best_fitness"] == 2
    assert job.status()["params"]["mode"] == "b"
