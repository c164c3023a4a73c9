"""A study as a grid: which instance each sample is on, and which method it used there.

A *method* is a problem with its settings, less those that make the instance.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import InputError
from ..jobs.records import Record
from .identity import identity
from .run_sets import Sample


class Cell(NamedTuple):
    sample: Sample
    instance: Record
    method: Record
    """Its `problem`, `algorithm`, `code` and `config`."""
    instance_key: str
    """Equal for the same instance, whatever each problem calls its settings."""


def lay_out(samples: Sequence[Sample], instance: Sequence[str] = ()) -> list[list[Cell]]:
    """The cells of each instance. `instance` names the settings that make one, if the user has."""
    names = _instance_names(samples, [name.lstrip("-").replace("-", "_") for name in instance])
    derived = _derived_settings(samples, names)
    rows = defaultdict(list)
    for sample in samples:
        own = {name: sample.config.get(name) for name in names[sample.problem]}
        unchosen = {name for name in derived[sample.problem] if not sample.was_given(name)}
        left_out = {*own, *unchosen}
        config = {name: value for name, value in sample.config.items() if name not in left_out}
        key = identity(list(own.values()))
        rows[key].append(Cell(sample, own, _method(sample, config), key))
    return list(rows.values())


def comparable(samples: Sequence[Sample], instance: Sequence[str] = ()) -> list[list[Cell]]:
    """As `lay_out`. But if the instance is all that varies, its samples are compared."""
    rows = lay_out(samples, instance)
    if len(rows) < len(samples) or instance:
        return rows
    cells = (row[0] for row in rows)
    return [[each._replace(instance={}, method=_method(each.sample)) for each in cells]]


def _method(sample: Sample, config: Record | None = None) -> Record:
    return {
        "problem": sample.problem,
        "algorithm": sample.algorithm,
        "code": sample.code or None,
        "config": sample.config if config is None else config,
    }


def _instance_names(samples: Sequence[Sample], named: list[str]) -> dict[str, list[str]]:
    """For each problem, in an order that matches the other problems'."""
    settings = {each.problem: each.config for each in samples}
    if named:
        if unknown := [name for name in named if not all(name in each.config for each in samples)]:
            raise InputError(f"--instance {unknown[0]} is not a setting of all these jobs")
        return dict.fromkeys(settings, named)
    own = {each.problem: each.instance_settings for each in samples}
    anyones = list(dict.fromkeys(name for names in own.values() for name in names))
    shared = [name for name in anyones if all(name in config for config in settings.values())]
    others = {problem: [name for name in own[problem] if name not in shared] for problem in own}
    # One problem may call its file `file`, and another `cities`.
    if len(set(map(len, others.values()))) == 1 or not shared:
        return {problem: shared + others[problem] for problem in own}
    return dict.fromkeys(own, shared)  # The further arguments of one are taken for its settings.


def _chosen(sample: Sample, names: dict[str, list[str]]) -> str:
    """What the user has chosen, apart from the instance. The code counts, as it holds defaults."""
    settings = (name for name in sample.config if name not in names[sample.problem])
    chosen = {name: sample.config[name] for name in settings if sample.was_given(name)}
    return identity([sample.problem, sample.algorithm, sample.code, chosen])


def _derived_settings(
    samples: Sequence[Sample], names: dict[str, list[str]]
) -> dict[str, set[str]]:
    """For each problem, the defaults that follow the instance, such as a rate of 1 / genes."""
    derived, first_alike = defaultdict[str, set[str]](set), dict[str, Record]()
    for sample in samples:
        first = first_alike.setdefault(_chosen(sample, names), sample.config)
        derived[sample.problem] |= {
            name for name in first if first[name] != sample.config.get(name)
        }
    return derived
