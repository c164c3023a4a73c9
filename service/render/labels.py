"""Short names for configurations, made of just the settings that tell them apart."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import PurePath
from typing import Any

from ..compact_json import compact_unicode
from ..contract.input_file import is_reference
from ..jobs.records import Record
from ..jobs.spec import IMPORTED
from ..stats.identity import identity
from .text import number, printable, shorten

LONGEST_IN_LABEL = 24
LONGEST_IN_TABLE = 100
LEAD_IN = 6
"""A value that is cut at the front keeps so many characters before the first that differs."""


def varying(configs: Sequence[Record]) -> list[str]:
    """List the settings that tell these configurations apart."""
    settings = dict.fromkeys(setting for config in configs for setting in config)
    return [name for name in settings if len({identity(each.get(name)) for each in configs}) > 1]


def varying_in_methods(methods: Sequence[Record]) -> list[str]:
    """List the settings that vary, comparing each only among the problems that have it."""

    def varies(setting: str) -> bool:
        owners = {problem_of(each) for each in methods if setting in each["config"]}
        values = (each["config"].get(setting) for each in methods if problem_of(each) in owners)
        return len(set(map(identity, values))) > 1

    return list(filter(varies, varying([each["config"] for each in methods])))


def told_apart(values: Sequence[Any], longest: int = LONGEST_IN_TABLE) -> list[str | None]:
    """Give a text for each value of one setting, such that different values never look alike."""
    keys = list(map(identity, values))
    distinct = {key: value for key, value in zip(keys, values, strict=True) if value is not None}
    for texts in _spellings(list(distinct.values()), longest):
        # A page runs spaces together, and a table shows a dash for no value.
        if len({" ".join(text.split()) for text in texts} - {number(None)}) == len(distinct):
            break
    by_key = dict(zip(distinct, texts, strict=True))
    return list(map(by_key.get, keys))


def _spellings(values: list[Any], longest: int) -> Iterator[list[str]]:
    """Yield ways to write the values, the plainest first. In the last, no two are alike."""
    for with_files in (_name, _path, _path_and_digest):
        texts = [printable(_spelt(_replace_files(each, with_files))) for each in values]
        yield [shorten(text, longest) for text in texts]
        if (shared := _shared_start(texts) - LEAD_IN) > 0:
            yield [shorten("…" + text[shared:], longest) for text in texts]
    named = [_replace_files(each, _name) for each in values]
    quoted = [shorten(printable(compact_unicode(each)), longest) for each in named]
    yield quoted
    yield [f"{text} #{at}" for at, text in enumerate(quoted, 1)]


def _shared_start(texts: list[str]) -> int:
    """Count the characters with which all the texts begin."""
    return len(list(takewhile(lambda signs: len(set(signs)) == 1, zip(*texts, strict=False))))


def _spelt(value: Any) -> str:
    if isinstance(value, list | dict):
        return compact_unicode(value)
    if isinstance(value, str) and not value.strip():
        return json.dumps(value)
    return number(value) if isinstance(value, bool) else str(value)


def _replace_files(value: Any, show: Callable[[Record], str]) -> Any:
    if isinstance(value, list):
        return [_replace_files(each, show) for each in value]
    return show(value) if is_reference(value) else value


def _name(file: Record) -> str:
    return PurePath(file["file"]).name


def _path(file: Record) -> str:
    return str(file["file"])


def _path_and_digest(file: Record) -> str:
    return f"{file['sha256'][:8]}:{_name(file)}"


def as_shown(
    configs: Sequence[Record], settings: Sequence[str], longest: int = LONGEST_IN_TABLE
) -> list[Record]:
    """Give these settings of each configuration as text, or as None where it has no value."""
    columns = {name: told_apart([each.get(name) for each in configs], longest) for name in settings}
    return [{name: columns[name][at] for name in settings} for at in range(len(configs))]


def of_configs(configs: Sequence[Record], settings: Sequence[str]) -> list[str]:
    """Name each configuration by these settings, as in `rate=0.1 size=50`."""
    return [
        printable(" ".join(f"{name}={text}" for name, text in each.items() if text is not None))
        for each in as_shown(configs, settings, LONGEST_IN_LABEL)
    ]


def of_instances(instances: Sequence[Record]) -> list[str]:
    """Name each instance by the settings that vary. A lone file is named without its setting."""
    settings = varying(instances) or list(instances[0])
    if len(settings) == 1 and all(is_reference(each.get(settings[0])) for each in instances):
        return [each[settings[0]] for each in as_shown(instances, settings)]
    return of_configs(instances, settings)


def problem_of(method: Record) -> str:
    """Name a method's problem, with a mark if its runs were made elsewhere."""
    return str(method["problem"]) + (" (imported)" if method["algorithm"] == IMPORTED else "")


def origins(methods: Sequence[Record]) -> list[Record]:
    """Give each method's `problem`, `algorithm` and `code`, where that tells it from another."""
    versions = defaultdict[tuple[str, str], set[str | None]](set)
    for each in methods:
        for key in ("algorithm", "code"):
            versions[problem_of(each), key].add(each[key])
    has_several = len(set(map(problem_of, methods))) > 1
    return [
        {"problem": problem_of(each) if has_several or each["algorithm"] == IMPORTED else None}
        | {
            key: (each[key] or "unknown") if len(versions[problem_of(each), key]) > 1 else None
            for key in ("algorithm", "code")
        }
        for each in methods
    ]


def of_methods(methods: Sequence[Record]) -> list[str]:
    """Name each method, which has a `problem`, an `algorithm`, a `code` and a `config`."""
    settings = of_configs([each["config"] for each in methods], varying_in_methods(methods))
    found = []
    for method, origin, own in zip(methods, origins(methods), settings, strict=True):
        code = origin["code"] and f"code={origin['code']}"
        words = origin["problem"], origin["algorithm"], code, own
        found.append(" ".join(filter(None, words)) or method["problem"])
    return found
