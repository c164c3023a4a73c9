"""Solving one instance in this process, with no database: for checks, estimates and tests."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import repeat

from ...contract import clock
from ...contract.counts import CountsBy, add_counts
from ...contract.problem import Experiment, Params, Run
from ...contract.spans import END, following
from ...contract.tree import UNLIMITED, Allowance, Find, Request, Solution, Tree, allow
from ..spec import goal_of

SOLUTIONS_PER_CALL = 50_000


@dataclass
class SerialResult:
    count: int = 0
    nodes: int = 0
    distinct: int | None = None
    value: int | None = None
    solutions: list[Solution] = field(default_factory=list)
    by_first_move: Counter[int] = field(default_factory=Counter)
    cpu_seconds: float = field(default=0.0, compare=False)
    finished: bool = True
    weight: int = 0
    counts_by: CountsBy = field(default_factory=dict)


def solve(
    tree: Tree, find: Find, *, by_instance: bool = False, allowances: Iterable[int] | None = None
) -> SerialResult:
    """Walk a whole tree. With `allowances`, each call of its kernel gets the next of them."""
    sizes = repeat(UNLIMITED) if allowances is None else allowances
    return walk(tree, find, by_instance, map(allow, sizes))


def walk(
    tree: Tree,
    find: Find,
    by_instance: bool,
    allowances: Iterable[Allowance],
    limit: int | None = None,
) -> SerialResult:
    """Walk a tree until it is finished, or the allowances run out."""
    total, symmetric, missing_images = SerialResult(), 0, 0
    began = clock.cpu_seconds()
    goal = goal_of(find, limit)
    path = () if by_instance else next(((move,) for move in tree.moves(())), END)
    for allowance in allowances:
        if path == END:
            break
        request = tree_request(
            allowance, find, goal, room=SOLUTIONS_PER_CALL, counted=total.count, floor=total.value
        )
        found = tree.explore(path, request)
        total.count += found.count
        total.nodes += found.nodes
        total.weight += found.weight or 0
        add_counts(total.counts_by, found.counts_by or {})
        symmetric += found.symmetric
        missing_images += found.missing_images
        if not by_instance:
            total.by_first_move[path[0]] += found.count
        if found.value is not None:
            total.value, total.solutions = found.value, []
        total.solutions += [solution for block in found.solutions for solution in block.tolist()]
        if goal and total.count >= goal:
            path = END
        else:
            path = following(tree.moves, path) if found.cursor is None else found.cursor
    if tree.group and not goal and not missing_images:
        total.distinct = (total.count + symmetric) // tree.group
    total.finished = path == END
    total.cpu_seconds = clock.cpu_seconds() - began
    return total


def run_to_end(
    problem: Experiment, algorithm: str, config: Params, seed: int, evaluations: int = UNLIMITED
) -> Run:
    """Do one run of an experiment, with a checkpoint after every so many evaluations."""
    checkpoint = None
    while True:
        outcome = problem.run(algorithm, config, seed, checkpoint, allow(evaluations))
        if isinstance(outcome, Run):
            return outcome
        checkpoint = json.loads(json.dumps(outcome))  # As the database would give it back.


def tree_request(
    allowance: Allowance,
    find: str | None,
    goal: int | None,
    *,
    room: int,
    counted: int,
    floor: int | None,
) -> Request:
    """Make the request for `Tree.explore`, in an instance that has `counted` solutions already.

    `room` is how many solutions the caller can take under `all`.
    """
    wanted = goal - counted if goal else UNLIMITED
    return Request(allowance, min(_room_for(find, room, 1), wanted), wanted, floor)


def solve_many_request(
    allowance: Allowance, find: str | None, goal: int | None, *, room: int, witnesses: int
) -> Request:
    """Make the request for `Search.solve_many`. Under `first`, it asks for so many `witnesses`."""
    return Request(allowance, _room_for(find, room, witnesses), goal or UNLIMITED)


def _room_for(find: str | None, room: int, witnesses: int) -> int:
    if find == "count":
        return 0
    return room if find == "all" else witnesses
