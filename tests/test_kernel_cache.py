"""The cache of compiled kernels never gives a wrong kernel, and never breaks a run."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

PROGRAM = """
import sys
from vuelta.service.contract import clock
from vuelta.service.kernels import decorators
exec(sys.argv[1])
from vuelta.service.problems.counting import count
clock.on_compile = lambda: print("compiled")
print(count(100))
"""
KERNEL = """
from .helper import extra
from ..kernels.decorators import kernel

@kernel
def count(n):
    return n + extra()
"""
HELPER = """
from ..kernels.decorators import inline

@inline
def extra():
    return {}
"""


@pytest.fixture
def problems(tmp_path):
    """Copy the part of Vuelta that holds the cache, and give it one small kernel."""
    source, copy = Path(__file__).parents[1] / "service", tmp_path / "site/vuelta/service"
    others = shutil.ignore_patterns("__pycache__")
    for folder in ("contract", "kernels", "inputs"):
        shutil.copytree(source / folder, copy / folder, ignore=others)
    (copy / "__init__.py").touch()
    (copy / "problems").mkdir()
    (copy / "problems/counting.py").write_text(KERNEL)
    (copy / "problems/helper.py").write_text(HELPER.format(192))
    return copy / "problems"


@pytest.fixture
def run(problems, tmp_path, warm):
    def run(before_import="", cache=tmp_path / "cache"):
        settings = (
            f"import numba; numba.config.CACHE_DIR = {str(cache)!r}; sys.dont_write_bytecode = 1"
        )
        done = subprocess.run(
            [warm / "python", "-c", PROGRAM, f"{settings}; {before_import}"],
            env=os.environ | {"PYTHONPATH": str(tmp_path / "site"), "NUMBA_CACHE_DIR": str(cache)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        run.warnings = done.stderr
        return int(done.stdout.split()[-1]), "compiled" in done.stdout

    return run


def test_a_change_to_a_helper_in_another_file_is_noticed(problems, run):
    assert [run(), run()] == [(292, True), (292, False)]
    (problems / "helper.py").write_text(HELPER.format(196))
    assert [run(), run()] == [(296, True), (296, False)]


def test_an_upgrade_under_a_running_process_neither_reads_nor_spoils_the_cache(problems, run):
    assert run() == (292, True)
    upgrade = f"open({str(problems / 'helper.py')!r}, 'w').write({HELPER.format(196)!r})"
    assert run(upgrade) == (296, True)
    (problems / "helper.py").write_text(HELPER.format(192))
    assert run() == (292, False)


def test_a_damaged_entry_is_compiled_again(run, tmp_path):
    run()
    (entry,) = (tmp_path / "cache/kernels").glob("*/*")
    whole = entry.read_bytes()
    for damaged in (b"", whole[:-100], whole[:2000] + bytes([whole[2000] ^ 1]) + whole[2001:]):
        entry.write_bytes(damaged)
        assert run() == (292, True)
    assert run() == (292, False)


def test_a_cache_that_cannot_be_written_gets_a_warning(run, tmp_path):
    (tmp_path / "file").touch()
    assert run(cache=tmp_path / "file/cache") == (292, True)
    assert "cannot keep compiled code" in run.warnings
