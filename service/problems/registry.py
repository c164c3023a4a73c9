"""The problems that this process can run: the built-in ones, and those of its loaded code."""

import importlib
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .contract.problem import Problem

BUILT_IN = {
    "queens": "queens.definition:Queens",
    "magic": "magic.definition:Magic",
    "knight": "knight.definition:Knight",
    "knapsack": "knapsack.definition:Knapsack",
    "sudoku": "sudoku.definition:Sudoku",
    "cover": "cover.definition:Cover",
    "ga-sudoku": "ga_sudoku.definition:GaSudoku",
    "warnsdorff": "warnsdorff.definition:Warnsdorff",
}
YIELDING = ("cover",)
"""Names that plug-ins were once free to take. A plug-in that has one still gets its new jobs."""
RESERVED = BUILT_IN.keys() - YIELDING


class Found(NamedTuple):
    """A problem in this process."""

    problem: "Problem"
    code: str = ""
    """A plug-in's fingerprint."""


def is_built_in(name: str, tree: str, code: str) -> bool:
    """Tell it of a stored job's problem. A plug-in's job of release 1 has no fingerprint."""
    return not code and (name in RESERVED or (name in BUILT_IN and tree in built_in(name).trees))


@cache
def built_in(name: str) -> "Problem":
    module, _, attribute = BUILT_IN[name].partition(":")
    problem: Problem = getattr(importlib.import_module(f".{module}", __package__), attribute)()
    return problem


def plugin(name: str) -> Found:
    """Give a problem of the code that this process has loaded."""
    from . import loading

    assert loading.loaded
    return Found(loading.loaded.problems[name], loading.loaded.fingerprints[0])


def to_run(name: str, tree: str, code: str) -> "Problem":
    """Give a stored job's problem. If it is a plug-in, the job's code must be loaded."""
    return built_in(name) if is_built_in(name, tree, code) else plugin(name).problem
