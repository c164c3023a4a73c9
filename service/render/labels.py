"""Short names for configurations, made of just the settings that tell them apart."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any

from ..jobs.records import Record
from ..problems.contract.input_file import is_reference
from .text import printable, shorten, typed

LONGEST_VALUE = 24


def varying(configs: Sequence[Record]) -> list[str]:
    """The settings that tell these configurations apart."""
    settings = dict.fromkeys(setting for config in configs for setting in config)
    return [name for name in settings if len({str(config.get(name)) for config in configs}) > 1]


def as_shown(configs: Sequence[Record]) -> list[Record]:
    """With each file as its name, or as its path if two files have that name."""
    files = [value for config in configs for value in config.values() if is_reference(value)]
    names = Counter(
        name for name, _ in {(PurePath(each["file"]).name, each["sha256"]) for each in files}
    )

    def shown(value: Any) -> Any:
        is_named = is_reference(value) and names[PurePath(value["file"]).name] == 1
        return PurePath(value["file"]).name if is_named else typed(value)

    return [{key: shown(value) for key, value in config.items()} for config in configs]


def label(config: Record, settings: Iterable[str]) -> str:
    values = ((name, str(typed(config[name]))) for name in settings if config.get(name) is not None)
    return printable(" ".join(f"{name}={shorten(text, LONGEST_VALUE)}" for name, text in values))


def of_instances(instances: Sequence[Record]) -> list[str]:
    """A file's name says enough without its setting's."""
    shown = as_shown(instances)
    settings = varying(shown) or list(shown[0])
    return [
        printable(names[settings[0]])
        if len(settings) == 1 and is_reference(instance.get(settings[0]))
        else label(names, settings)
        for instance, names in zip(instances, shown, strict=True)
    ]


def of_methods(methods: Sequence[Record]) -> list[str]:
    """Each has a `problem`, an `algorithm` and a `config`."""
    configs = as_shown([each["config"] for each in methods])
    by_problem, algorithms = defaultdict(list), defaultdict(set)
    for method, config in zip(methods, configs, strict=True):
        by_problem[method["problem"]].append(config)
        algorithms[method["problem"]].add(method["algorithm"])
    settings = {problem: varying(each) for problem, each in by_problem.items()}
    found = []
    for method, config in zip(methods, configs, strict=True):
        problem = method["problem"]
        words = (
            problem * (len(by_problem) > 1),
            method["algorithm"] * (len(algorithms[problem]) > 1),
            label(config, settings[problem]),
        )
        found.append(" ".join(filter(None, words)) or problem)
    return found
