import json
import shutil
from pathlib import Path

import pytest

from tests.conftest import require
from tests.slicing import new_process


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    require(shutil.which("minizinc") and shutil.which("fzn-gecode"), "MiniZinc with Gecode")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MZN_SOLVER_PATH", str(tmp_path))


@pytest.fixture
def solve(client):
    """Return a function that saves a model, and works its job to the end in this process."""

    def run(text, **options):
        Path("model.mzn").write_text(text)
        job = client.submit("minizinc", model="model.mzn", **options)
        new_process(client).drain()
        return job

    return run


@pytest.fixture
def register(tmp_path):
    """Return a function that registers a shell script as a solver, with the standard library."""

    def add(name, script):
        (program := tmp_path / f"{name}.sh").write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        about = {"id": f"test.{name}", "name": name, "version": "1", "executable": str(program)}
        (file := tmp_path / f"{name}.msc").write_text(json.dumps(about | {"stdFlags": ["-a"]}))
        return file

    return add
