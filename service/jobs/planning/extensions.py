"""Planning a wider experiment: a stored one, with further seeds and further values of settings."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, cast

from ...catalogue.registry import Found
from ...contract.input_file import InputFile, attach
from ...contract.problem import Experiment
from ...errors import InputError
from ...option_names import prefixed
from .options import read_files, split, takes_files
from .plans import MOST_CONFIGURATIONS, Plan, plan_for
from .ranged_options import DEFAULT, is_default, takes_default, values_of_setting
from .seeds import Seeds


def plan_extension(found: Found, old: Plan, options: Mapping[str, Any]) -> tuple[Plan, list[int]]:
    """Plan the wider job. Return its plan, and its number for each configuration of the old one."""
    problem, spec = cast(Experiment, found.problem), old.spec
    added, ours = split(problem, options, with_default_files=False)
    seeds = Seeds([*spec.seeds, *(Seeds.parse(ours["seeds"]).ranges if "seeds" in ours else ())])
    configs = [attach(json.loads(each.data)) for each in old.instances]
    wider = {prefixed(name): value for name, value in (ours | {"seeds": str(seeds)}).items()}
    had = [name for name in spec.params if name in problem.options.model_fields]
    for name in dict.fromkeys([*had, *added]):
        values = _old_values(problem, old, configs, name)
        if name in added:
            new = list(values_of_setting(problem, name, added[name], MOST_CONFIGURATIONS))
            values = _joined(values, read_files(new) if takes_files(problem, name) else new)
        is_plain = len(values) == 1 and isinstance(values[0], int | float | InputFile)
        wider[name] = values[0] if is_plain else values
    plan = plan_for(found, wider, like=spec)
    numbers = {each.data: number for number, each in enumerate(plan.instances, 1)}
    if lost := next((each.data for each in old.instances if each.data not in numbers), None):
        raise InputError(
            f"{spec.problem} does not make its configuration {lost:.200} again from those very"
            " settings, so it cannot be extended: submit the further runs as a job of their own"
        )
    return plan, [numbers[each.data] for each in old.instances]


def _old_values(problem: Experiment, old: Plan, configs: list[Any], name: str) -> list[Any]:
    """List a setting's values. They come from the configurations, as a file may have changed."""
    listed = []
    if takes_default(problem.options, name):
        typed = old.spec.params.get(name, DEFAULT)
        listed = list(values_of_setting(problem, name, typed, MOST_CONFIGURATIONS))
    # A default may follow another setting, as a mutation rate of 1 / genes does.
    if any(map(is_default, listed)):
        return listed
    return _distinct([each.get(name) for each in configs])


def _joined(old: list[Any], new: list[Any]) -> list[Any]:
    """Put the new values after the old, unless they take those in and so give the order."""
    has_all = set(map(_key, old)) <= set(map(_key, new))
    kept = {_key(each): each for each in old}
    return [kept.get(_key(each), each) for each in _distinct(new if has_all else [*old, *new])]


def _distinct(values: Sequence[Any]) -> list[Any]:
    firsts: dict[str, Any] = {}
    for value in values:
        firsts.setdefault(_key(value), value)
    return list(firsts.values())


def _key(value: Any) -> str:
    """Give a text that a stored value shares with the same value as it is typed."""
    return value.content.hash if isinstance(value, InputFile) else str(value)
