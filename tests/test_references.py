"""Whatever names a module or a file in text names one that exists, since no tool follows it."""

import ast
import re
from pathlib import Path
from pkgutil import resolve_name

ROOT = Path(__file__).parents[1]
SOURCES = [file for folder in ("service", "workers") for file in (ROOT / folder).rglob("*.py")]
TESTS = [file for folder in ("tests", "benchmarks") for file in (ROOT / folder).rglob("*.py")]
DOTTED = re.compile(r"(vuelta\.(?:service|workers)[\w.]*\w)(?: import ([\w, ]+))?")
MEANT_TO_BE_MISSING = (
    "vuelta.service.elsewhere",
    "vuelta.service.problems.counting",  # A test makes it.
    "vuelta.service.problems.contract.input_file",  # Stored fingerprints were made with this name.
)
USERS_FILES = {"queue.py", "random.py"}


def dotted_names(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            for module, members in DOTTED.findall(node.value):
                yield module
                yield from (f"{module}.{each.split()[0]}" for each in members.split(",") if each)


def exists(name):
    try:
        resolve_name(name)
    except (ImportError, AttributeError):
        return False
    return True


def test_modules_that_are_named_in_strings_exist():
    names = {name for file in SOURCES + TESTS for name in dotted_names(file)}
    assert len(names) > 10
    assert [
        name for name in names if not name.startswith(MEANT_TO_BE_MISSING) and not exists(name)
    ] == []


def test_files_that_the_code_and_its_map_point_to_exist():
    others = *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.py")
    paths = "\n".join(map(str, [*SOURCES, *TESTS, *others])) + "\n"
    pages = [ROOT / f"docs/{name}.md" for name in ("architecture", "development", "glossary")]
    named = {
        (file.name, name)
        for file in SOURCES + pages
        for name in re.findall(
            r"(?<=`)[\w/]+\.py(?=`)|(?<= )\w+/[\w/]+\.py|docs/[\w/-]+\.md", file.read_text()
        )
    }
    assert len(named) > 100
    assert [
        each for each in named if f"/{each[1]}\n" not in paths and each[1] not in USERS_FILES
    ] == []
