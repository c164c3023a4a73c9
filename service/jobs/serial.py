"""Solving an instance in this process, with no database: for checks, tests and benchmarks."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import repeat

from ..problems.contract import clock
from ..problems.contract.spans import END, following
from ..problems.contract.tree import UNLIMITED, Allowance, Find, Request, Solution, Tree, allow

ROOM = 50_000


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
    totals, symmetric = SerialResult(), 0
    began = clock.cpu_seconds()
    room = {"count": 0, "all": ROOM}.get(find, 1)
    goal = 1 if find == "first" else limit
    path = () if by_instance else next(((move,) for move in tree.moves(())), END)
    for allowance in allowances:
        if path == END:
            break
        wanted = goal - totals.count if goal else UNLIMITED
        found = tree.explore(path, Request(allowance, room, wanted, totals.value))
        totals.count += found.count
        totals.nodes += found.nodes
        symmetric += found.symmetric
        if not by_instance:
            totals.by_first_move[path[0]] += found.count
        if found.value is not None:
            totals.value, totals.solutions = found.value, []
        totals.solutions += [solution for block in found.solutions for solution in block.tolist()]
        if goal and totals.count >= goal:
            path = END
        else:
            path = following(tree.moves, path) if found.cursor is None else found.cursor
    if tree.group and not goal:
        totals.distinct = (totals.count + symmetric) // tree.group
    totals.finished = path == END
    totals.cpu_seconds = clock.cpu_seconds() - began
    return totals
