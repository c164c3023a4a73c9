"""Solving an instance in this process, with no database: for checks, tests and benchmarks."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import repeat

from . import clock
from .spans import END, following
from .tree import UNLIMITED, Allowance, Find, Request, Solution, Tree, allow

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
    finished: bool = True


def solve(
    tree: Tree, find: Find, *, by_instance: bool = False, allowances: Iterable[int] | None = None
) -> Totals:
    """Walk a whole tree. With `allowances`, each call of its kernel gets the next of them."""
    sizes = repeat(UNLIMITED) if allowances is None else allowances
    return walk(tree, find, by_instance, map(allow, sizes))


def walk(
    tree: Tree,
    find: Find,
    by_instance: bool,
    allowances: Iterable[Allowance],
    limit: int | None = None,
) -> Totals:
    """Walk a tree until it is finished, or the allowances run out."""
    totals, symmetric = Totals(), 0
    began = clock.cpu_seconds()
    room = {"count": 0, "all": ROOM}.get(find, 1)
    goal = 1 if find == "first" else limit
    path = () if by_instance else next(((move,) for move in tree.moves(())), END)
    for allowance in allowances:
        if path == END:
            break
        wanted = goal - totals.count if goal else UNLIMITED
        harvest = tree.explore(path, Request(allowance, room, wanted, totals.value))
        totals.count += harvest.count
        totals.nodes += harvest.nodes
        symmetric += harvest.symmetric
        if not by_instance:
            totals.by_first_move[path[0]] += harvest.count
        if harvest.value is not None:
            totals.value, totals.solutions = harvest.value, []
        totals.solutions += [solution for block in harvest.solutions for solution in block.tolist()]
        if goal and totals.count >= goal:
            path = END
        else:
            path = following(tree.moves, path) if harvest.cursor is None else harvest.cursor
    if tree.group and not goal:
        totals.distinct = (totals.count + symmetric) // tree.group
    totals.finished = path == END
    totals.cpu_seconds = clock.cpu_seconds() - began
    return totals
