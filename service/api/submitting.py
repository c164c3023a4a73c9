"""Turning a call such as `run` or `submit` into plans, and saying what code goes with them."""

import logging
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..render import text

if TYPE_CHECKING:
    from ..catalogue.handles import Handle
    from ..jobs.planning.plans import Plan

MOST_NAMES = 20

log = logging.getLogger("vuelta")

_listed: set[str] = set()
"""The hashes of the code that this program has listed already."""


def make_plans(problem: "Handle", options: Mapping[str, Any], *, is_sweep: bool) -> "list[Plan]":
    from ..catalogue.handles import Plugin
    from ..submission.planning import plan_new

    plans = problem.call(plan_new, options, is_sweep=is_sweep)
    if not (isinstance(problem, Plugin) and (code := plans[0].code)):
        return plans
    if code.hash not in _listed:
        _listed.add(code.hash)
        _list_what_is_taken(problem.globals, code.files, is_class=bool(code.python))
    return [each.with_source(by_name=problem.is_named) for each in plans]


def _list_what_is_taken(used: Sequence[str], files: Mapping[str, bytes], *, is_class: bool) -> None:
    """A lone file or a lone class goes without saying."""
    from ..plugins.code.classes import OWN_FILES

    further = sorted(files.keys() - OWN_FILES if is_class else files)
    parts = ["the class"] * is_class + [f"its globals {text.some(used, MOST_NAMES)}"] * bool(used)
    if used or len(further) > (not is_class):
        size = text.size(sum(map(len, files.values())))
        parts += [text.some(further, MOST_NAMES)] * bool(further)
        log.warning("Stored with the job (%s): %s.", size, "; ".join(parts))
