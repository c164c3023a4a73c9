"""Which jobs can a worker run?

It runs the jobs of its built-in problems, those whose stored code is signed with its key, and those
whose fingerprint is that of one of its own plug-ins.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..spec import CodeNeeded

Runnable = dict[str, list[str]]
"""The trees and algorithms of a worker's own problems. A plug-in's are also there as
`TREE@FINGERPRINT`."""


class Abilities(NamedTuple):
    """What a worker can run. The fields are columns of its row."""

    problems: Runnable
    key_id: str | None = None
    declined: Mapping[str, str] | None = None
    """Why the worker failed to import some jobs' code, by their `code_needed`."""

    def can_run(self, problem: str, tree: str, code_needed: str) -> bool:
        needed = CodeNeeded.parse(code_needed)
        if code_needed in (self.declined or ()):
            return False
        has_key = needed.names_key(self.key_id)
        return has_key or _name(tree, needed.fingerprint) in self.problems.get(problem, ())

    def trees_of(self, problem: str) -> set[str]:
        return {name for name in self.problems.get(problem, ()) if "@" not in name}


def listing(trees: Iterable[tuple[str, str, str]]) -> Runnable:
    """Make a `Runnable` from triples of a problem, a tree or algorithm, and a fingerprint."""
    found = defaultdict[str, set[str]](set)
    for problem, tree, code in trees:
        found[problem] |= {tree, _name(tree, code)}
    return {problem: sorted(names) for problem, names in found.items()}


def plugins(runnable: Runnable) -> list[str]:
    """List each version of each plug-in, as `PROBLEM@FINGERPRINT`."""
    versions = (
        (problem, name.rpartition("@")) for problem, names in runnable.items() for name in names
    )
    return sorted({f"{problem}@{code}" for problem, (_, at, code) in versions if at})


def _name(tree: str, code: str) -> str:
    return f"{tree}@{code}" if code else tree
