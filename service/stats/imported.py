"""How the columns of imported runs meet the settings and the instances of a study's other jobs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from ..contract.input_file import is_reference
from ..errors import InputError
from ..inputs.named_columns import key_of
from ..jobs.records import Record
from .identity import identity
from .run_sets import RunSet

INSTANCE_WORDS = (
    "instance",
    "problem",
    "file",
    "function",
    "benchmark",
    "dataset",
    "dim",
    "dimension",
)
MOST_RUNS_SEEN = 1_000

Values = dict[str, dict[str, Any]]
"""The values that a setting has in the study's own jobs: by each spelling, and then by identity."""


def in_own_terms(run_sets: Sequence[RunSet]) -> list[RunSet]:
    """Give each imported run set the names and the values that the other jobs have for its own."""
    own = [each for each in run_sets if not each.is_imported]
    if len(own) in (0, len(run_sets)):
        return list(run_sets)
    settings = defaultdict[str, Values](lambda: defaultdict(dict))
    for name, value in (pair for each in own for pair in each.config.items()):
        for spelling in _spellings(value):
            settings[name][spelling][identity(value)] = value
    instances = list(dict.fromkeys(tuple(each.instance_settings) for each in own))
    of_problems = defaultdict(list)
    for each in run_sets:
        if each.is_imported:
            of_problems[each.problem].append(each.config)
    names = {problem: _own_names(configs, settings) for problem, configs in of_problems.items()}

    def translated(run_set: RunSet) -> RunSet:
        renamed = {names[run_set.problem][key]: value for key, value in run_set.config.items()}
        config = {key: _own_value(each, settings.get(key, {})) for key, each in renamed.items()}
        instance = max(instances, key=lambda each: len(config.keys() & set(each)))
        return replace(run_set, config=config, instance_settings=list(instance))

    return [translated(each) if each.is_imported else each for each in run_sets]


def on_instances(run_sets: Sequence[RunSet], named: Sequence[str]) -> list[RunSet]:
    """Fill in what an imported run set does not say of its instance, or refuse if that is open."""
    own = [each.config for each in run_sets if not each.is_imported]
    filled = []
    for run_set in run_sets:
        wanted = (named or run_set.instance_settings) if run_set.is_imported and own else ()
        lacking = (name for name in wanted if name not in run_set.config)
        more = {name: _only_value(name, own, run_set) for name in lacking}
        filled.append(replace(run_set, config=more | run_set.config) if more else run_set)
    return filled


def _only_value(name: str, own: list[Record], imported: RunSet) -> Any:
    values = {identity(each[name]): each[name] for each in own if name in each}
    if not values:
        raise InputError(f"--instance {name} is not a setting of these jobs")
    job = imported.sources[0][0]
    alike = [
        each
        for each in _may_be_instances(imported, name, values)
        if not any(each in it for it in own) or each == name
    ]
    if len(values) > 1 or alike:
        raise InputError(
            f"the runs of {imported.problem}, in job {job.id}, do not say which {name} they are"
            f" for: import them with --setting {alike[0] if alike else 'COLUMN'}={name}"
        )
    return next(iter(values.values()))


def _may_be_instances(imported: RunSet, name: str, values: dict[str, Any]) -> Iterator[str]:
    """Yield the columns that, by their names or their values, may say what the runs have solved."""
    job, spellings = imported.sources[0][0], set().union(*map(_spellings, values.values()))
    cells = [pair for config in job.configs.values() for pair in config.items()]
    for metrics in filter(None, imported.runs["metrics"][:MOST_RUNS_SEEN]):
        cells += [(key, it if isinstance(it, str) else "") for key, it in metrics.items()]
    for column, value in cells:
        if (
            key_of(column) in (name.casefold(), *INSTANCE_WORDS)
            or str(value).casefold() in spellings
        ):
            yield key_of(column)


def _own_names(configs: list[Record], settings: dict[str, Values]) -> dict[str, str]:
    """Name each column: as the setting that it spells, or as the one whose files it names."""
    columns = list(dict.fromkeys(name for each in configs for name in each))
    by_spelling = {name.casefold(): name for name in settings}
    names = {each: by_spelling.get(each, each) for each in columns}
    for setting, values in settings.items():
        files = {key for key, found in values.items() if any(map(is_reference, found.values()))}
        cells = (pair for each in configs for pair in each.items() if isinstance(pair[1], str))
        naming = list(
            {
                name
                for name, cell in cells
                if cell.casefold() in files and names[name] not in settings
            }
        )
        if len(naming) == 1 and setting not in names.values():
            names[naming[0]] = setting
    return names


def _own_value(value: Any, values: Values) -> Any:
    spelt = str(value).casefold()
    found = values.get(spelt, {})
    if len(found) > 1 and identity(value) not in found:
        raise InputError(f"the imported {value} could mean several files or values of these jobs")
    return next(iter(found.values())) if len(found) == 1 else value


def _spellings(value: Any) -> set[str]:
    """List the texts by which a table may name a value: a file also without folder and suffix."""
    if not is_reference(value):
        return {str(value).casefold()}
    path = PurePath(value["file"].casefold())
    return {str(path), path.name, path.stem}
