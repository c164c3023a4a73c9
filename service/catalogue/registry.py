"""The problems that this process can run: the built-in ones, and those of its loaded code."""

import importlib
import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from ..errors import InputError

if TYPE_CHECKING:
    from ..contract.problem import Problem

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
PLUGINS_TREE = re.compile(r"(plain|compiled|custom)-.+|.+\..+")
"""A pattern for the name of a plug-in's tree or algorithm, which no built-in one matches."""


class Found(NamedTuple):
    """A problem in this process."""

    problem: "Problem"
    fingerprint: str = ""
    """A plug-in's fingerprint. It is empty for a built-in problem."""


def is_built_in(name: str, tree: str, code: str) -> bool:
    """Tell whether a stored job is of a built-in problem, whose name a plug-in may also have."""
    # Format 1 stored no fingerprint, so there only the tree tells.
    return name in BUILT_IN and not code and not PLUGINS_TREE.fullmatch(tree)


def refuse_namesakes(needs: Iterable[tuple[str, str, str]]) -> None:
    """Refuse to take jobs together if one name means both a built-in problem and a plug-in."""
    is_built_in_by_name: dict[str, bool] = {}
    for name, tree, code in needs:
        built_in_here = is_built_in(name, tree, code)
        if is_built_in_by_name.setdefault(name, built_in_here) != built_in_here:
            raise InputError(
                f"some of these jobs are of the built-in {name}, and others of a plug-in with that"
                " name: take them apart, or give the plug-in another name"
            )


@cache
def built_in(name: str) -> "Problem":
    module, _, attribute = BUILT_IN[name].partition(":")
    definition = importlib.import_module(f"..problems.{module}", __package__)
    problem: Problem = getattr(definition, attribute)()
    return problem


def plugin(name: str) -> Found:
    """Return a problem of the code that this process has loaded."""
    from . import loading

    assert loading.loaded
    return Found(loading.loaded.problems[name], loading.loaded.fingerprints[0])


def to_run(name: str, tree: str, code: str) -> "Problem":
    """Return a stored job's problem. If it is a plug-in, the job's code must be loaded."""
    return built_in(name) if is_built_in(name, tree, code) else plugin(name).problem
