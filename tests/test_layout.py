"""Imports run one way, heavy libraries load late, and the wheel is whole."""

import ast
import subprocess
import sys
import zipfile
from importlib.util import resolve_name
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]
BARE = ("service", "workers", "migrations")
ABOVE_STORE = ["vuelta.service." + each for each in ("analysis", "cli", "client", "handles")]
FORBIDDEN = {
    "service": ["vuelta.workers"],
    "service/analysis": ["vuelta.service.cli", "click"],
    "service/store": [*ABOVE_STORE, "click", "celery"],
    "service/jobs": [*ABOVE_STORE, "vuelta.service.store", "sqlalchemy"],
    "service/problems": [
        *ABOVE_STORE,
        "vuelta.service.store",
        "vuelta.service.jobs",
        "sqlalchemy",
        "celery",
        "click",
    ],
    "workers": ["vuelta.service.cli"],
    "migrations": ["vuelta"],
}


def imports(file):
    package = ".".join(["vuelta", *file.relative_to(ROOT).parent.parts])
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_imports_run_one_way(folder):
    banned = tuple(f"{name}." for name in (*FORBIDDEN[folder], *BARE))
    files = (ROOT / folder).rglob("*.py")
    assert [
        (file, name) for file in files for name in imports(file) if f"{name}.".startswith(banned)
    ] == []


@pytest.mark.parametrize(
    ("words", "unneeded"),
    [
        (["--help"], {"sqlalchemy", "numpy", "pydantic"}),
        (["status", "1"], {"alembic", "numpy", "celery"}),
    ],
)
def test_quick_commands_load_little(client, words, unneeded):
    client.submit("orders", n=3)
    program = "from vuelta.service.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", program, *words],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & unneeded


def test_the_wheel_holds_every_source_file(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    files = (
        file
        for folder in BARE
        for file in (ROOT / folder).rglob("*")
        if file.suffix in (".py", ".html")
    )
    with zipfile.ZipFile(wheel) as archive:
        assert {f"vuelta/{file.relative_to(ROOT)}" for file in files} <= set(archive.namelist())
