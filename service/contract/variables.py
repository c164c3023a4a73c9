"""Solutions that are the values of named variables, as those of a constraint model are.

Such a solution is stored as one flat list of integers: each variable's entries in turn, by rows.
The job stores the variables as plain data, so that readers need no code to show or query it.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from .cells import CELL, Entry, NotACellError, parse_cell
from .pictures import Board, Listing, Picture
from .problem import Params, Problem
from .tree import Solution

BOOLEANS = ["false", "true"]
INDEXED = re.compile(r"(.+?)\s*\[(.*)\]")
INDEX = re.compile(r"(?:^|,)((?:'[^']*'|[^,])*)")


class Variable(NamedTuple):
    name: str
    indexes: Sequence[Sequence[int | str]] = ()
    """The indexes in each dimension of an array, which are numbers or the members of an enum."""
    members: Sequence[str] = ()
    """The name of each value, unless the values are plain integers."""
    first: int = 1
    """The integer that stands for the first of `members`."""

    @property
    def size(self) -> int:
        return math.prod(map(len, self.indexes))

    def entry_names(self) -> Iterator[str]:
        for index in product(*self.indexes):
            yield f"{self.name}[{','.join(map(str, index))}]" if index else self.name

    def shown(self, value: int) -> int | str | bool:
        if list(self.members) == BOOLEANS:
            return bool(value)
        return self.members[value - self.first] if self.members else value

    def nested(self, entries: Sequence[int]) -> Any:
        """Return the variable's value as users see it, with a level of lists for each dimension."""
        return _nested(list(map(self.shown, entries)), list(map(len, self.indexes)))


class NamedVariables(Problem):
    """What readers use in place of a problem whose solutions have variables."""

    def __init__(self, variables: Sequence[Sequence[Any]]) -> None:
        self.variables = [Variable(*each) for each in variables]
        self.places: dict[str, slice] = {}
        """The part of a solution that each variable takes, by its name."""
        start = 0
        for each in self.variables:
            self.places[each.name] = slice(start, start := start + each.size)
        self._board = next((it for it in self.variables if len(it.indexes) == 2 and it.size), None)

    def by_name(self, solution: Solution) -> dict[str, Any]:
        return {it.name: it.nested(solution[self.places[it.name]]) for it in self.variables}

    def entry_names(self, params: Params, instance: str | None) -> list[str]:
        return list(self._entries)

    def entry(self, params: Params, instance: str | None, name: str) -> Entry:
        if not (found := self._find(name)):
            raise NotACellError(name)
        at, variable = found
        return Entry((at,), is_amount=list(variable.members) == BOOLEANS)

    def variable_of(self, name: str) -> Variable | None:
        """Return the variable of which this name is an entry, if it is one."""
        found = self._find(name)
        return found and found[1]

    def _find(self, name: str) -> tuple[int, Variable] | None:
        """Find the place and the variable of such as `x[2,3]`, or of the board's cell `r2c3`."""
        if found := self._entries.get(_tidy(name)):
            return found
        if not (self._board and CELL.fullmatch(name)):
            return None
        rows, columns = map(len, self._board.indexes)
        row, column = parse_cell(name, rows, columns)
        return self.places[self._board.name].start + row * columns + column, self._board

    @cached_property
    def constants(self) -> dict[str, tuple[int, Sequence[str]]]:
        """The integer and the enum of each member, unless two enums differ on its integer."""
        enums = {
            pair: it.members for it in self.variables for pair in enumerate(it.members, it.first)
        }
        times = Counter(name for _, name in enums)
        return {name: (value, enum) for (value, name), enum in enums.items() if times[name] == 1}

    def captioned_picture(self, solution: Solution) -> tuple[str, Picture]:
        """Show the first array of two dimensions as a board, under the other variables."""
        values = self.by_name(solution)
        if not self._board:
            return "", Listing([(None, f"{name} = {as_text(it)}") for name, it in values.items()])
        rows = values.pop(self._board.name)
        caption = [f"{name} = {as_text(it)}" for name, it in values.items()]
        ranges = ", ".join(f"{each[0]}..{each[-1]}" for each in self._board.indexes)
        caption.append(f"{self._board.name}[{ranges}] =")
        cells = [
            ["" if it is False else "■" if it is True else str(it) for it in row] for row in rows
        ]
        return "; ".join(caption), Board(cells)

    @cached_property
    def _entries(self) -> dict[str, tuple[int, Variable]]:
        named = ((name, each) for each in self.variables for name in each.entry_names())
        return {name: (at, each) for at, (name, each) in enumerate(named)}


def _nested(values: list[Any], lengths: list[int]) -> Any:
    if len(lengths) <= 1:
        return values if lengths else values[0]
    step = math.prod(lengths[1:])
    return [_nested(values[at * step : (at + 1) * step], lengths[1:]) for at in range(lengths[0])]


def _tidy(name: str) -> str:
    if not (found := INDEXED.fullmatch(name)):
        return name
    indexes = (each.strip().strip("'") for each in INDEX.findall(found[2]))
    return f"{found[1]}[{','.join(indexes)}]"


def as_text(value: Any) -> str:
    """Write a variable's value as a model would."""
    if isinstance(value, list):
        return f"[{', '.join(map(as_text, value))}]"
    return BOOLEANS[value] if isinstance(value, bool) else str(value)
