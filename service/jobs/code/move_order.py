"""Checking that a plug-in's moves come in one order in every process.

A path says "the third move, then the first". Two processes share a tree rightly if they agree on
the moves along the two ends of each span. So a checkpoint holds a hash of those, and the process
that takes the piece up next compares it with its own.
"""

import random
from collections.abc import Iterable
from contextlib import suppress

from ...catalogue.registry import Found
from ...contract import clock
from ...contract.spans import END, Path
from ...errors import InputError
from ...plugins.code import hashing
from ..planning.plans import Plan, hash_of_first_moves
from ..records import Remainder
from ..searching.job_tree import JobTree

RANDOM_PATHS = 24
DEEPEST = 100
SECONDS = 0.5


def noted(job_tree: JobTree, remainder: Remainder) -> Remainder:
    """Return the remainder with a hash of the moves along its ends as its checkpoint."""
    return remainder._replace(checkpoint={"moves": _at_ends(job_tree, remainder)})


def require_as_noted(job_tree: JobTree, remainder: Remainder) -> None:
    """Refuse a remainder whose moves were otherwise in the process that stored it."""
    spec = job_tree.spec
    if earlier := (remainder.checkpoint or {}).get("moves"):
        is_same = earlier == _at_ends(job_tree, remainder)
    else:  # Without stored code, the job may have been planned under another seed of Python's hash.
        planned = spec.code_hash and spec.first_moves_digest
        is_same = not planned or planned == hash_of_first_moves(job_tree.tree(()))
    if not is_same:
        raise InputError(
            "with the same code, its moves are not as they were in another process. They must"
            " depend on the options alone, and come in a fixed order: see `vuelta check-problem`"
        )


def along(job_tree: JobTree, paths: Iterable[Path]) -> str:
    """Hash what the moves mean at each node of these paths."""
    nodes = (path[:depth] for path in paths for depth in range(len(path) + 1))
    return hashing.of_data([job_tree.tree(node).meaning(node) for node in nodes])


def has_nodes(found: Found, plan: Plan, paths: Iterable[Path]) -> bool:
    """Tell whether edited code still has the nodes at which a job's pieces begin and end."""
    job_tree = JobTree.of(plan)
    return all(
        path[depth] in job_tree.tree(path).moves(path[:depth])
        for path in paths
        if path != END
        for depth in range(len(path))
    )


def random_paths(job_tree: JobTree) -> list[Path]:
    """Return some random paths: the same ones each time, but fewer for slow code."""
    end, rng, paths = clock.wall_seconds() + SECONDS, random.Random(0), list[Path]()
    while len(paths) < RANDOM_PATHS and clock.wall_seconds() < end:
        path: Path = ()
        with suppress(IndexError):  # Its moves differ even within this process.
            while len(path) < DEEPEST and (moves := job_tree.moves(path)):
                path += (rng.choice(moves),)
        paths.append(path[:-1])
    return paths


def _at_ends(job_tree: JobTree, remainder: Remainder) -> str | None:
    """Hash the moves that lead to a remainder's ends, which are themselves not yet visited."""
    ends = (path[:-1] for path in (remainder.start, remainder.end) if path != END)
    with suppress(IndexError):  # A move is missing.
        return along(job_tree, ends)
    return None
