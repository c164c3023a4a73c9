"""A study as a grid: which instance each run set is on, and which method it used there.

A *method* is a problem with its settings, less those that make the instance.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..errors import InputError
from ..jobs.records import Record
from .identity import identity
from .imported import on_instances
from .run_sets import RunSet


class Cell(NamedTuple):
    """A run set at its place in the grid."""

    run_set: RunSet
    instance: Record
    method: Record
    """The method's `problem`, `algorithm`, `code` and `config`."""
    instance_key: str
    """A text that cells on the same instance share, whatever each problem calls its settings."""

    @property
    def method_key(self) -> str:
        return identity(self.method)


def lay_out(run_sets: Sequence[RunSet], instance: Sequence[str] = ()) -> list[list[Cell]]:
    """Return a row of cells for each instance.

    `instance` names the settings that make an instance, if the user has chosen them.
    """
    named = [name.lstrip("-").replace("-", "_") for name in instance]
    run_sets = on_instances(run_sets, named)
    names = _instance_names(run_sets, named)
    derived = _derived_settings(run_sets, names)
    rows = defaultdict(list)
    for run_set in run_sets:
        own = {name: run_set.config.get(name) for name in names[run_set.problem]}
        unchosen = {name for name in derived[run_set.problem] if not run_set.was_given(name)}
        left_out = {*own, *unchosen}
        config = {name: value for name, value in run_set.config.items() if name not in left_out}
        key = identity(list(own.values()))
        rows[key].append(Cell(run_set, own, _method(run_set, config), key))
    return list(rows.values())


def comparable(run_sets: Sequence[RunSet], instance: Sequence[str] = ()) -> list[list[Cell]]:
    """Lay out the run sets, but in one row if the instance is all that varies among them."""
    rows = lay_out(run_sets, instance)
    if len(rows) < len(run_sets) or instance:
        return rows
    cells = (row[0] for row in rows)
    return [[each._replace(instance={}, method=_method(each.run_set)) for each in cells]]


def methods_in(rows: Iterable[list[Cell]]) -> dict[str, Record]:
    """Collect the different methods of a grid, each under its cells' `method_key`."""
    return {cell.method_key: cell.method for row in rows for cell in row}


def _method(run_set: RunSet, config: Record | None = None) -> Record:
    return {
        "problem": run_set.problem,
        "algorithm": run_set.algorithm,
        "code": run_set.code or None,
        "config": run_set.config if config is None else config,
    }


def _instance_names(run_sets: Sequence[RunSet], named: list[str]) -> dict[str, list[str]]:
    """List each problem's settings that make an instance, in an order that matches the others'."""
    settings = {each.problem: each.config for each in run_sets}
    if named:
        if unknown := [name for name in named if not all(name in each.config for each in run_sets)]:
            raise InputError(f"--instance {unknown[0]} is not a setting of all these jobs")
        return dict.fromkeys(settings, named)
    own = {each.problem: each.instance_settings for each in run_sets}
    of_any = list(dict.fromkeys(name for names in own.values() for name in names))
    shared = [name for name in of_any if all(name in config for config in settings.values())]
    others = {problem: [name for name in own[problem] if name not in shared] for problem in own}
    # One problem may call its file `file`, and another `cities`.
    if len(set(map(len, others.values()))) == 1 or not shared:
        return {problem: shared + others[problem] for problem in own}
    return dict.fromkeys(own, shared)  # The further arguments of one are taken for its settings.


def _chosen(run_set: RunSet, names: dict[str, list[str]]) -> str:
    """Identify what the user chose, apart from the instance. The code counts: it holds defaults."""
    settings = (name for name in run_set.config if name not in names[run_set.problem])
    chosen = {name: run_set.config[name] for name in settings if run_set.was_given(name)}
    return identity([run_set.problem, run_set.algorithm, run_set.code, chosen])


def _derived_settings(
    run_sets: Sequence[RunSet], names: dict[str, list[str]]
) -> dict[str, set[str]]:
    """Find each problem's defaults that follow the instance, such as a rate of 1 / genes."""
    derived, first_alike = defaultdict[str, set[str]](set), dict[str, Record]()
    for run_set in run_sets:
        first = first_alike.setdefault(_chosen(run_set, names), run_set.config)
        derived[run_set.problem] |= {
            name for name in first if first[name] != run_set.config.get(name)
        }
    return derived
