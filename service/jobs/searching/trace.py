"""A tree, node by node, in the order in which the search visits it."""

from collections.abc import Iterator
from typing import Any

from ...contract.spans import Path
from ...errors import InputError
from ..kinds import kind_of
from ..planning.plans import Plan
from .job_tree import JobTree


def trace(plan: Plan) -> Iterator[dict[str, Any]]:
    """Yield a record for each node. The root is node 0, so the last number is a run's `nodes`."""
    spec = plan.spec
    kind_of(spec).require_tree("`history` shows the course of a run")
    if len(plan.instances) > 1:
        raise InputError(f"a trace is of one instance, and this input has {spec.branches:,}")
    return _nodes(plan)


def _nodes(plan: Plan) -> Iterator[dict[str, Any]]:
    tree = JobTree.of(plan).tree((1,))
    waiting: list[tuple[Path, int | None]] = [((), None)]
    number = found = 0
    while waiting and found != plan.spec.goal:
        path, parent = waiting.pop()
        moves, solution = tree.moves(path), tree.solution(path)
        found += solution is not None
        yield {
            "node": number,
            "parent": parent,
            "depth": len(path),
            "move": tree.label(path) if path else None,
            "state": tree.state(path),
            "dead_end": solution is None and not len(moves),
            "solution": solution is not None,
        }
        waiting += [((*path, move), number) for move in reversed(moves)]
        number += 1
