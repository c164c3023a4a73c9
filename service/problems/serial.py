"""Solving an instance in this process, with no database: for checks, tests and benchmarks."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import repeat

from . import clock
from .spans import END, following
from .tree import UNLIMITED, Find, Request, Solution, Tree, allow

ROOM = 50_000


@dataclass
class Totals:
    count: int = 0
    nodes: int = 0
    distinct: int | None = None
    value: int | None = None
    solutions: list[Solution] = field(default_factory=list)
    by_first_move: Counter[int] = field(default_factory=Counter)
    cpu_seconds: float = field(default=0.0, compare=False)


def solve(
    tree: Tree, find: Find, *, by_instance: bool = False, allowances: Iterable[int] | None = None
) -> Totals:
    """Walk a whole tree. With `allowances`, each call of its kernel gets the next of them."""
    totals, symmetric = Totals(), 0
    began = clock.cpu_seconds()
    room = {"count": 0, "all": ROOM}.get(find, 1)
    limit = 1 if find == "first" else UNLIMITED
    path = () if by_instance else next(((move,) for move in tree.moves(())), END)
    for nodes in repeat(UNLIMITED) if allowances is None else allowances:
        if path == END or totals.count >= limit:
            break
        harvest = tree.explore(path, Request(allow(nodes), room, limit, totals.value))
        totals.count += harvest.count
        totals.nodes += harvest.nodes
        symmetric += harvest.symmetric
        if not by_instance:
            totals.by_first_move[path[0]] += harvest.count
        if harvest.value is not None:
            totals.value, totals.solutions = harvest.value, []
        totals.solutions += [solution for block in harvest.solutions for solution in block.tolist()]
        path = following(tree.moves, path) if harvest.cursor is None else harvest.cursor
    if tree.group and find in ("count", "all"):
        totals.distinct = (totals.count + symmetric) // tree.group
    totals.cpu_seconds = clock.cpu_seconds() - began
    return totals
