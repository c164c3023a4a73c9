"""Imports run one way with no circle, heavy libraries load late, and the wheel is whole."""

import ast
import re
import subprocess
import sys
import zipfile
from functools import cache
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from vuelta.service.catalogue.registry import BUILT_IN
from vuelta.service.kernels.cache import source_files

ROOT = Path(__file__).parents[1]
FOLDERS = ("service", "workers", "migrations")
PROBLEMS = [place.partition(".")[0] for place in BUILT_IN.values()]
LAYERS = [
    ["workers", "service.cli"],
    ["service.web"],
    ["service.api"],
    ["service.render"],
    ["service.verify"],
    ["service.stats"],
    ["service.stored_code"],
    ["service.submission"],
    ["service.store"],
    ["service.estimates", "service.queries"],
    ["service.jobs"],
    ["service.catalogue"],
    ["service.problems"],
    ["service.plugins"],
    ["service.algorithms"],
    ["service.kernels"],
    ["service.contract"],
    ["service.inputs", "service.processes", "service.broker", "service.retry", "service.settings"],
    ["service.errors", "service.compact_json", "service.sequences", "service.version"],
    ["service.credentials", "service.option_names"],
]
"""From the top down. A module may import from its own layer and from those below it."""
ONLY_IN = {
    "click": ("service.cli",),
    "sqlalchemy": ("service.store", "migrations"),
    "fastapi": ("service.web",),
    "celery": ("workers",),
    "matplotlib": ("service.render",),
    "numba": ("service.kernels", "service.algorithms", "service.plugins", "service.problems"),
    "service": (),  # The installed names begin with `vuelta.`.
    "workers": (),
    "migrations": (),
}
BESIDE_THE_API = (
    "service.render.text",
    "service.render.tables",
    "service.render.study_tables",
    "service.render.markup",
    "service.render.csv_lines",
    "service.inputs.durations",
    "service.inputs.files",
    "service.retry",
    "service.compact_json",
    "service.credentials",
    "service.errors",
    "service.processes.start_and_exit",
    "service.option_names",
    "service.version",
    "service.jobs.records",
    "service.jobs.spec",
    "service.contract.pictures",
)
"""What a command or a page may import: plain data, and functions that only format it."""

FILES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
    for folder in FOLDERS
    for file in (ROOT / folder).rglob("*.py")
}


@cache
def nodes(module):
    return list(ast.walk(ast.parse(FILES[module].read_text())))


def imported_names(module):
    """Wherever the import stands: also inside a function, or under TYPE_CHECKING."""
    package = ".".join(["vuelta", *FILES[module].relative_to(ROOT).parent.parts])
    for node in nodes(module):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{source}.{alias.name}" for alias in node.names)


@cache
def imports(module):
    """The project's own modules that it imports."""
    own = (name[len("vuelta.") :] for name in imported_names(module) if name.startswith("vuelta."))
    return {name if name in FILES else name.rpartition(".")[0] for name in own}


def within(module, *packages):
    return f"{module}.".startswith(tuple(f"{package}." for package in packages))


def edges(*packages):
    return [(each, other) for each in FILES if within(each, *packages) for other in imports(each)]


def test_imports_run_down_the_layers():
    def layer(module):
        (depth,) = [at for at, packages in enumerate(LAYERS) if within(module, *packages)]
        return depth

    checked = [edge for edge in edges("service", "workers") if edge[0] != "service"]
    assert [(each, other) for each, other in checked if layer(other) < layer(each)] == []
    assert [edge for edge in edges("service") if within(edge[1], "workers")] == []
    assert [edge for edge in edges("workers") if within(edge[1], "service.cli")] == []
    assert edges("migrations") == []


def test_there_is_no_circle_of_imports():
    order = TopologicalSorter({module: imports(module) for module in FILES}).static_order()
    assert set(order) == set(FILES)  # A circle raises CycleError, which lists its modules.


def test_each_library_stays_in_its_layer():
    used = ((module, name.partition(".")[0]) for module in FILES for name in imported_names(module))
    assert [
        (module, library)
        for module, library in used
        if library in ONLY_IN and not within(module, *ONLY_IN[library])
    ] == []


def test_the_engine_imports_no_problem():
    built_in = [f"service.problems.{name}" for name in PROBLEMS]
    assert [
        (each, other)
        for each, other in edges("service", "workers")
        if within(other, *built_in) and not within(each, *built_in)
    ] == []


def test_the_problems_folder_holds_only_the_built_in_problems():
    inside = {module.split(".")[2] for module in FILES if module.startswith("service.problems.")}
    assert inside == set(PROBLEMS)


def test_the_kernel_cache_sees_all_that_a_kernel_imports():
    defines_kernels = re.compile(r"@(kernel|inline)|\b(kernel|inline)\(|numba")
    left = [name for name, file in FILES.items() if defines_kernels.search(file.read_text())]
    reached = set()
    assert len(left) > 30
    while left:
        reached.add(module := left.pop())
        left += imports(module) - reached
    hashed = {file.resolve() for file in source_files()}
    assert [module for module in reached if FILES[module].resolve() not in hashed] == []


def test_only_the_kinds_ask_which_kind_a_job_is():
    asks = re.compile(r'KindName\.|\bESTIMATE\b|[=!]= "estimate"|isinstance\(.*\bBy[A-Z]')
    assert {name for name, file in FILES.items() if asks.search(file.read_text())} == {
        "service.jobs.spec",
        "service.jobs.kinds",
        "service.submission.imported_runs",  # These three decide a new job's kind.
        "service.jobs.planning.options",
        "service.jobs.planning.plans",
    }


def test_the_commands_and_the_dashboard_use_only_the_public_api():
    users = "service.cli", "service.web"
    allowed = *users, "service.api", *BESIDE_THE_API
    assert [edge for edge in edges(*users) if not within(edge[1], *allowed)] == []
    assert [
        (module, ast.unparse(node))
        for module in FILES
        if within(module, *users)
        for node in nodes(module)
        if isinstance(node, ast.Attribute)
        and re.fullmatch(r"_(?!_|asdict).*", node.attr)
        and ast.unparse(node.value) != "self"
    ] == []


@pytest.mark.plugins("troubles")
@pytest.mark.parametrize(
    ("words", "unneeded"),
    [
        (["--help"], {"sqlalchemy", "numpy", "pydantic", "fastapi"}),
        (["status", "1"], {"alembic", "numpy", "celery"}),
        (["status", "2"], {"alembic", "numpy", "celery"}),
    ],
)
def test_quick_commands_load_little(client, words, unneeded):
    client.submit("orders", n=3)
    client.submit("knapsack", capacity=1, weights=[1], values=[1])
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
        for folder in FOLDERS
        for file in (ROOT / folder).rglob("*")
        if file.suffix in (".py", ".html", ".css", ".js")
    )
    with zipfile.ZipFile(wheel) as archive:
        assert {f"vuelta/{file.relative_to(ROOT)}" for file in files} <= set(archive.namelist())
