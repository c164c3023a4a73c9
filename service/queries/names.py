"""The names that one job's expressions may use: cells, items, options, properties and columns."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from ..contract.cells import Entry, NoSuchEntryError, NotACellError, cell_name
from ..contract.problem import Problem
from ..contract.variables import BOOLEANS, NamedVariables
from ..errors import InputError
from ..jobs.kinds.base import JobKind, StoredRows
from . import terms
from .chunks import Chunk, Values, entry_of
from .syntax import NO_INDEXES
from .terms import Term

MOST_CELLS = 20_000
UNEQUAL = re.compile(r"(.+?)\s*(?:!=|<>)\s*(.+)")


class Properties(Protocol):
    """The named properties of a job's solutions, such as `closed` for a tour."""

    stored_names: Sequence[str]
    """The properties that the job is known to have, without a look at any plug-in."""

    def names(self) -> Sequence[str]:
        """List all the properties that can be asked for now."""

    def term(self, name: str) -> Term: ...


class Extent(NamedTuple):
    """How far some solutions reach: the longest flat one, and the most rows and columns."""

    length: int = 0
    rows: int = 0
    columns: int = 0
    has_reals: bool = False

    @classmethod
    def of(cls, solution: Any) -> Self:
        entries = solution if isinstance(solution, list) else []
        rows = [each for each in entries if isinstance(each, list)]
        has_reals = any(float in map(type, each) for each in rows or [entries])
        if rows:
            return cls(0, len(entries), max(map(len, rows)), has_reals)
        return cls(len(entries), 0, 0, has_reals)

    def including(self, chunk: Chunk) -> Self:
        solutions = chunk.parsed if chunk.block is None else chunk[:1].parsed
        return type(self)(*map(max, self, *map(self.of, solutions)))


class Names:
    """The meaning of each name, for the solutions of one job."""

    def __init__(
        self,
        problem: Problem,
        kind: JobKind,
        stored: StoredRows,
        first: Chunk | None,
        properties: Properties,
    ) -> None:
        """Take a chunk of the job's `first` solution, if it has one, to see their shape."""
        self._problem, self._properties, self._stored = problem, properties, stored
        self._params, self._columns, self._first = kind.spec.params, kind.solution_columns, first
        self._extent = Extent().including(first) if first else Extent()
        self._is_batch = kind.seeded or (kind.has_instances and kind.spec.branches > 1)
        self._names_vary = problem.names_vary and self._is_batch
        self._contexts = list(kind.filter_contexts(stored))
        self._variables = problem if isinstance(problem, NamedVariables) else None
        is_regular = bool(problem.is_board or problem.names_vary or self._variables)
        self.has_one_shape = is_regular and not self._is_batch
        """Whether all the job's solutions are known to have the shape of its first."""
        self.option_file = stored.option_file
        self.may_be_any_text = bool(self.option_file or problem.names_vary)
        """Whether the user has chosen the names, so that they may have spaces and signs."""

    def term(self, name: str, *, item_first: bool = False) -> Term:
        """Look a name up. With `item_first`, an item hides the column `instance` or `seed`."""
        if self._is_among(name, self._properties.stored_names) and (found := self._property(name)):
            return found
        if self.is_column(name) and not item_first:
            return _column(name)
        try:
            return self._entry_term(name)
        except InputError as error:
            if self.is_column(name):
                return _column(name)
            if name.isidentifier() and (found := self._property(name)):
                return found
            if not isinstance(error, NotACellError):
                raise
        if self._variables and name in self._variables.constants:
            value, members = self._variables.constants[name]
            return replace(terms.constant(value), members=members)
        if "[" in name and not self._variables:
            raise InputError(f"there is no [: {NO_INDEXES}")
        if name.lower() in ("true", "false"):
            raise InputError(f"there is no {name}: write a property alone, or `not` before it")
        properties = self._properties.names() if name.isidentifier() else None
        close = get_close_matches(name.lower(), [*(properties or ()), *self._columns], 1, 0.75)
        guess = f": did you mean {close[0]}?" if close else "."
        raise InputError(f"there is no {name!r:.80}{guess} {self.summary(properties)}")

    def is_column(self, name: str) -> bool:
        return name.lower() in self._columns

    def is_item(self, name: str) -> bool:
        """Tell whether an exact cover has an item of this name."""
        return bool(self.option_file and name in self.option_file.item_names)

    def picks_options(self, name: str) -> bool:
        """Tell whether `name=…` asks for options of an exact cover, rather than comparing."""
        is_keyword = bool(self.option_file) and name.lower() in ("option", "name")
        return is_keyword or self.is_item(name)

    def summary(self, properties: Sequence[str] | None = None) -> str:
        """Write a sentence that lists the names. The properties default to the stored ones."""
        cells = [quoted(each) for each in self._cell_names(self._extent)]
        if self._first and not self.has_one_shape:
            cells = [*(cells[:2] or ["x1", "x2"]), "…"]  # The first solution may be empty.
        listed = [", ".join([*cells[:2], "…", cells[-1]] if cells[3:] else cells)] if cells else []
        if self._variables:
            ends = (list(map(quoted, each.entry_names())) for each in self._variables.variables)
            listed = [" to ".join(dict.fromkeys([it[0], it[-1]])) for it in ends if it]
            members = [quoted(it) for it in self._variables.constants if it not in BOOLEANS]
            listed += [terms.short_list(members)] if members else []
        listed += [*self._problem.other_names, *(properties or self._properties.stored_names)]
        listed += self._columns
        listed += ["option", "the items"] if self.option_file else []
        return f"The names are {'; '.join(listed)}." if listed else "No solution is stored."

    def examples(self) -> list[str]:
        """Write some conditions that fit the job, mostly such as its first solution meets."""
        found = [f"not {quoted(each)}" for each in self._properties.stored_names[:1]]
        if not (first := self._first):
            return found
        if self.is_column("seed"):
            found.append(f"seed in ({first.seeds[0]},{int(first.seeds[0]) + 1})")
        if self._is_batch:
            found.append(f"instance={first.instances[0]}")
        return [*self._examples_of_cells(first), *found]

    def _examples_of_cells(self, first: Chunk) -> list[str]:
        if not (names := self._cell_names(self._extent)):
            return []
        if self.option_file:
            return [f"option={first.parsed[0][0]}", f"not option={first.parsed[0][-1]}"]
        one, other = names[0], names[-1]
        a, b = (
            self.term(each).values(first, np.ones(1, np.bool_)).as_list(1)[0]
            for each in (one, other)
        )
        found = [f"{quoted(one)}={a}"] if type(a) is int and abs(a) < 2**62 else []
        if one != other and None not in (a, b):
            found.append(f"{quoted(one)}{'<' if a < b else '>='}{quoted(other)}")
        return found

    def grouping(self) -> str | None:
        """Write something to group by, as an example."""
        return next(map(quoted, self._cell_names(self._extent)), None)

    def cells(self, extent: Extent) -> dict[str, Term]:
        """Return the term of each cell of solutions that reach so far, by its name."""
        if self._names_vary:
            known = dict.fromkeys(name for each in self._instances() for name in self._named(each))
            _require_few(len(known))
            return {name: self._amount_by_instance(name, self._exact_place) for name in known}
        _require_few(extent.length + extent.rows * extent.columns)
        places = [*np.ndindex(extent.length), *np.ndindex(extent.rows, extent.columns)]
        return dict(zip(self._cell_names(extent), map(_entry, places), strict=True))

    def _cell_names(self, extent: Extent) -> list[str]:
        flat = [f"x{at + 1}" for at in range(extent.length)]
        if flat and self._first:
            number = int(self._first.instances[0])
            instance = (
                self._stored.instance_cache()[number].data
                if self._names_vary
                else self._contexts[0][1]
            )
            flat = self._named(instance) or flat
        return flat + [cell_name(*at) for at in np.ndindex(extent.rows, extent.columns)]

    def _named(self, instance: str | None) -> list[str]:
        """List the problem's own names of the entries of a flat solution."""
        return self._problem.entry_names(self._params, instance)

    def _instances(self) -> Iterator[str]:
        return (each.data for each in self._stored.instances() if not each.error)

    @staticmethod
    def _is_among(name: str, names: Sequence[str]) -> bool:
        return name.lower() in map(str.lower, names)

    def _property(self, name: str) -> Term | None:
        """Find a property by its exact name, or else in any letter case."""
        known = self._properties.names()
        if not (meant := [each for each in known if each.lower() == name.lower()]):
            return None
        return self._properties.term(name if name in meant else meant[0])

    def _entry_term(self, name: str) -> Term:
        if self._names_vary:
            if not any(self._place(data, name) is not None for data in self._instances()):
                raise InputError(f"no instance has an item called {name!r}")
            return self._amount_by_instance(name, self._place)
        if self.option_file and (found := self._has_option(name)):
            return found
        at, implied, is_amount = self._entry(name)
        if implied is not None:
            holds = terms.comparison([_entry(at), terms.constant(implied)], ["="]).holds
            assert holds
            return terms.condition(holds, stands_alone=True)
        term = terms.amount(_entry(at).values) if is_amount else _entry(at)
        variable = self._variables and self._variables.variable_of(name)
        return replace(term, members=variable.members) if variable else term

    def _entry(self, name: str) -> Entry:
        entries, errors = [], []
        for params, instance in self._contexts:
            try:
                entries.append(self._problem.entry(params, instance, name))
            except InputError as error:
                errors.append(error)
        if not entries:
            raise errors[0]
        if any(other.at != entries[0].at for other in entries):
            raise InputError(f"{name} is not the same place in all the job's configurations")
        if self._extent.length if len(entries[0].at) == 2 else self._extent.rows:
            raise NotACellError(name)
        return entries[0]

    def _has_option(self, text: str) -> Term | None:
        from ..algorithms.exact_cover.conditions import options_meant

        assert self.option_file
        unequal = UNEQUAL.fullmatch(text)
        numbers = set(
            options_meant(self.option_file, "=".join(unequal.groups()) if unequal else text) or ()
        )
        if not numbers:
            return None
        wanted = not unequal
        return terms.condition(
            lambda chunk, _: np.array([numbers.isdisjoint(each) != wanted for each in chunk.parsed])
        )

    def _amount_by_instance(self, name: str, place: Callable[[str, str], int | None]) -> Term:
        """Make the term of an item whose place varies. An instance without it has none of it."""

        def values(chunk: Chunk, active: Any) -> Values:
            numbers = chunk.instances.tolist()
            places = {each: place(self._data_of(each), name) for each in dict.fromkeys(numbers)}
            pairs = zip(chunk.parsed, map(places.__getitem__, numbers), strict=True)
            return Values.of([0 if at is None else entry_of(each, (at,)) for each, at in pairs])

        return terms.amount(values)

    @cached_property
    def _data_of(self) -> Callable[[int], str]:
        instances = self._stored.instance_cache()
        return lambda number: instances[number].data

    @cached_property
    def _places_in(self) -> Callable[[str], dict[str, int]]:
        return lru_cache(256)(lambda data: {name: at for at, name in enumerate(self._named(data))})

    def _exact_place(self, instance: str, name: str) -> int | None:
        return self._places_in(instance).get(name)

    def _place(self, instance: str, name: str) -> int | None:
        if (at := self._exact_place(instance, name)) is not None:
            return at
        with suppress(NoSuchEntryError):
            return self._problem.entry(self._params, instance, name).at[0]
        return None


def quoted(name: str) -> str:
    """Write a name as an expression needs it."""
    is_keyword = name.lower() in ("and", "or", "not", "in")
    is_plain = re.fullmatch(r"[^\W\d]\w*(\[[\w,-]+\])?", name) and not is_keyword
    return name if is_plain else '"' + name.replace('"', '""') + '"'


def _entry(at: tuple[int, ...]) -> Term:
    return Term(lambda chunk, active: chunk.entry(at))


def _column(name: str) -> Term:
    is_seed = name.lower() == "seed"
    return Term(lambda chunk, active: Values(chunk.seeds if is_seed else chunk.instances))


def _require_few(cells: int) -> None:
    if cells > MOST_CELLS:
        raise InputError(f"its {cells:,} cells are over the limit of {MOST_CELLS:,} columns")
