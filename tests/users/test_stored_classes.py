"""A class that is stored with a job does not depend on where Vuelta's modules lie."""

import pickletools
import sys

import pytest

from tests.slicing import solve
from tests.users.conftest import in_a_notebook
from vuelta.service import plugins
from vuelta.service.plugins.code import classes, hashing

OPTIONS = """
EMPTY, Files = Board([["..", ""]]), list[InputFile]
class Size(Options):
    n: int = Field(2, ge=1)
    file: InputFile = InputFile("a.txt", "text")
"""
CLASSES = {
    "Backtracking": """
    def root(self, options): return [0]
    def moves(self, state): return [1]
    def play(self, state, move): state[0] = move
    def is_solution(self, state): return state[0]
    def picture(self, options, solution): return EMPTY
    @solution_property
    def fails(self, options, solution): raise InputError(Files, carried)
    """,
    "ExactCover": """
    def items(self, options): return options.file.text[:2]
    def cover_options(self, options): return ["t", "e"]
    """,
    "Trial": """
    def trial(self, options, seed): return len(options.file.text)
    """,
    "Command": """
    def argv(self, options, seed): return ["echo", seed]
    """,
    "Evolution": """
    permutation, default_settings = True, {"population": 7, "evaluations": 20}
    def size(self, config): return len(config["file"].text)
    def fitness(self, config, genes): return genes[0]
    """,
}
EVOLUTION = """
class Size(Options):
    n: int
class Base(Evolution):
    options = Size
    def size(self, config): return 3
    def fitness(self, config, genes): return genes[0]
class Mine(Base):
    name, minimize = "mine", True
"""
REAL_EVOLUTION = EVOLUTION + "    def bounds(self, config): return 0, 1\n"
WITH_OUR_OBJECTS = """
EMPTY = Board([["..", ""]])
Files = list[InputFile]
class Mine(Trial):
    name = "mine"
    def trial(self, options, seed): return EMPTY, Files
"""


def class_of(base):
    source = f"{OPTIONS}class Mine({base}):\n    name, options = 'mine', Size{CLASSES[base]}"
    return in_a_notebook(source)["Mine"]


@pytest.mark.parametrize("base", CLASSES)
def test_a_pickle_names_only_the_public_module(client, tmp_path, base):
    pickled = classes.pack(class_of(base))[0].files["class.pickle"]
    texts = {text for _, text, _ in pickletools.genops(pickled) if isinstance(text, str)}
    assert {text for text in texts if "vuelta" in text} == {"vuelta.service.plugins"}
    assert {base, "Options", "InputFile", "_validate", "_dump"} <= texts

    (tmp_path / "b.txt").write_text("teas")
    seeds = {} if base in ("Backtracking", "ExactCover") else {"seeds": 1}
    job = solve(client, class_of(base), file=tmp_path / "b.txt", **seeds)
    assert (job.state, job.result.get("failed", 0)) == ("done", 0)


@pytest.mark.parametrize("base", CLASSES)
def test_a_fingerprint_stays_when_vueltas_modules_move(monkeypatch, base):
    def fingerprints():
        return hashing.of_code(class_of(base)), hashing.of_code_as_released(class_of(base))

    before = fingerprints()
    for name in set(plugins.__all__) - {"Field"}:
        monkeypatch.setattr(getattr(plugins, name), "__module__", "vuelta.service.elsewhere")
    assert fingerprints() == before


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="a class is hashed by its bytecode")
@pytest.mark.parametrize(
    ("source", "stored"),
    [
        (EVOLUTION, "class-2eae2bd6ddab"),
        (REAL_EVOLUTION, "class-db3e71320b6a"),
        (WITH_OUR_OBJECTS, "class-266bb972feb9"),
    ],
    ids=["evolution", "real evolution", "our objects"],
)
def test_a_class_has_the_fingerprint_that_format_2_stored(source, stored):
    code, _ = classes.pack(in_a_notebook(source)["Mine"])
    assert code.fingerprint == code.released_fingerprint == stored


def test_an_evolution_takes_options_from_a_users_module(client, tmp_path, monkeypatch):
    (tmp_path / "sizes.py").write_text(f"from vuelta.service.plugins import *\n{OPTIONS}")
    monkeypatch.syspath_prepend(tmp_path)
    source = "from sizes import Size\nclass Mine(Evolution):\n    name, options = 'mine', Size"
    definition = in_a_notebook(source + CLASSES["Evolution"])["Mine"]
    job = client.submit(definition, file=tmp_path / "sizes.py", seeds=1)
    del sys.modules["sizes"]
    (tmp_path / "sizes.py").unlink()
    assert job.resume(here=True, processes=1).results()[0]["evaluations"] == 20
