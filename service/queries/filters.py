"""Parsing the conditions of `--where`. `store/results/solutions.py` turns them into SQL."""

import json
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ..errors import InputError
from ..jobs.kinds.base import JobKind, StoredRows

if TYPE_CHECKING:
    from ..algorithms.exact_cover.dlx_file import DlxFile
    from ..contract.cells import Entry
    from ..contract.problem import Problem

MOST_CONDITIONS = 500
LONGEST_CONDITION = 2_000
COMPARISONS = {
    "=": operator.eq, "==": operator.eq, "!=": operator.ne, "<>": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
COMPARISON = re.compile(r"(.+?)\s*(==|!=|<>|<=|>=|=|<|>)\s*(.+)")
NUMBER = re.compile(r"[+-]?[0-9]{1,19}")
NEGATION = re.compile(r"(?:not\s+|!)(.+)", re.IGNORECASE)

Operand = int | str | tuple[int, ...]
"""A number, the name of a column, or the index of an entry in the solution."""


class KeyOperands(NamedTuple):
    """A comparison's operands as read from the sort key, which is quicker than from the JSON.

    That works where the key has this length, and so one byte for each entry.
    """

    length: int
    left: int | bytes
    """The index of a byte of the key, or a number encoded as it would be in a key."""
    right: int | bytes


class Comparison(NamedTuple):
    left: Operand
    compare: Callable[[Any, Any], Any]
    right: Operand
    on_key: KeyOperands | None = None


class Property(NamedTuple):
    name: str
    wanted: bool


class HasOption(NamedTuple):
    """A test of whether an exact cover's solution has any of the options with these numbers."""

    numbers: list[int]
    wanted: bool


class InPython(NamedTuple):
    """A condition that SQL cannot test. It gets many solutions: each one's instance and text."""

    holds: Callable[[Sequence[tuple[int, str]]], Iterable[bool]]


Condition = Comparison | Property | HasOption | InPython


class Properties(Protocol):
    """The named properties of a job's solutions, such as `closed` for a tour."""

    stored_names: Sequence[str]
    """The properties that the job is known to have, without a look at any plug-in."""

    def names(self) -> Sequence[str]:
        """List all the properties that can be asked for now."""

    def condition(self, name: str, *, wanted: bool) -> Condition: ...


def require_few(texts: Sequence[str]) -> None:
    if len(texts) > MOST_CONDITIONS:
        raise InputError(f"{len(texts):,} conditions are over the limit of {MOST_CONDITIONS}")
    if any(len(each) > LONGEST_CONDITION for each in texts):
        raise InputError(f"a condition is over the limit of {LONGEST_CONDITION:,} characters")


class ConditionParser:
    """A parser of one job's conditions, which knows the names of its solutions' entries."""

    def __init__(
        self,
        problem: "Problem",
        kind: JobKind,
        stored: StoredRows,
        example: list[Any] | None,
        properties: Properties,
    ) -> None:
        """Take any one of the job's solutions as `example`, to show what shape they have."""
        self.problem, self._properties = problem, properties
        self._params, self._stored = kind.spec.params, stored
        self._names_vary = problem.names_vary and kind.has_instances and kind.spec.branches > 1
        self.columns, self.example = kind.solution_columns, example
        self.option_file = stored.option_file
        self.contexts = list(kind.filter_contexts(stored))

    def parse(self, text: str) -> Condition:
        try:
            return self._condition(text.strip())
        except InputError as error:
            names = ", ".join((*self._properties.stored_names, *self.columns))
            also = f" (it also knows {names})" if names else ""
            raise InputError(f"--where {text}: {error}{also}") from None

    def _condition(self, text: str) -> Condition:
        names = self.option_file.item_names if self.option_file else ()
        negated = None if re.split("[ :=]", text)[0] in names else NEGATION.fullmatch(text)
        name = negated[1] if negated else text
        is_stored = name.lower() in map(str.lower, self._properties.stored_names)
        if is_stored and (condition := self._property(name, wanted=not negated)):
            return condition
        try:
            return self._on_entries(text, name, negated=bool(negated))
        except InputError:
            if name.isidentifier() and (condition := self._property(name, wanted=not negated)):
                return condition
            raise

    def _on_entries(self, text: str, name: str, *, negated: bool) -> Condition:
        if self._names_vary:
            return self._by_instance(text, name, negated=negated)
        if self.option_file and (condition := _has_option(self.option_file, name, not negated)):
            return condition
        if match := COMPARISON.fullmatch(text):
            left, sign, right = match.groups()
            return self._comparison(self._operand(left), COMPARISONS[sign], self._operand(right))
        at, implied, is_amount = self._entry(name)
        if is_amount:
            return self._comparison(at, operator.eq if negated else operator.gt, 0)
        if implied is None:
            raise InputError(f"compare it with something, as in {name}=1")
        return self._comparison(at, operator.ne if negated else operator.eq, implied)

    def _property(self, name: str, *, wanted: bool) -> Condition | None:
        meant = (each for each in self._properties.names() if each.lower() == name.lower())
        return next((self._properties.condition(each, wanted=wanted) for each in meant), None)

    def _by_instance(self, text: str, name: str, *, negated: bool) -> Condition:
        """Parse a condition for a batch whose instances each have their own items, as knapsacks
        do."""
        match = COMPARISON.fullmatch(text)
        left, sign, right = match.groups() if match else (name, "=" if negated else ">", "0")
        compare = COMPARISONS[sign]
        if all(NUMBER.fullmatch(each) or each.lower() in self.columns for each in (left, right)):
            return Comparison(self._operand(left), compare, self._operand(right))
        first, second = self._amount(left), self._amount(right)

        def holds(rows: Sequence[tuple[int, str]]) -> Iterable[bool]:
            parsed = ((number, json.loads(text)) for number, text in rows)
            return (compare(first(*each), second(*each)) for each in parsed)

        return InPython(holds)

    def _amount(self, name: str) -> Callable[[int, Any], int]:
        """Return a function that gives an operand's value in a solution of a numbered instance.

        An instance that has no such item has none of it in any solution.
        """
        if NUMBER.fullmatch(name):
            return lambda number, solution: int(name)
        if name.lower() in self.columns:
            return lambda number, solution: number
        valid = (each.data for each in self._stored.instances() if not each.error)
        if not any(self._place(data, name) for data in valid):
            raise InputError(f"no instance has an item called {name!r}")
        instances = self._stored.instance_cache()
        place = lru_cache(1)(lambda number: self._place(instances[number].data, name))
        return lambda number, solution: solution[at[0]] if (at := place(number)) else 0

    def _place(self, instance: str, name: str) -> tuple[int, ...] | None:
        from ..contract.cells import NoSuchEntryError

        with suppress(NoSuchEntryError):
            return self.problem.entry(self._params, instance, name).at
        return None

    def _comparison(self, left: Operand, compare: Any, right: Operand) -> Comparison:
        import numpy as np

        from ..jobs.results.encoding import KEY_BYTES, number_key

        on_key = None
        if self.problem.is_board and self.example and np.size(self.example) < KEY_BYTES:
            places = np.ndindex(np.shape(self.example))
            index: dict[Operand, int] = {at: byte for byte, at in enumerate(places)}
            keyed: list[Any] = [
                number_key(each) if isinstance(each, int) else index.get(each)
                for each in (left, right)
            ]
            on_key = None if None in keyed else KeyOperands(len(index), *keyed)
        return Comparison(left, compare, right, on_key)

    def _operand(self, text: str) -> Operand:
        if NUMBER.fullmatch(text) and abs(int(text)) < 2**63:
            return int(text)
        if text.lower() in self.columns:
            return text.lower()
        at, implied, _ = self._entry(text)
        if implied is not None:
            raise InputError(f"{text} stands alone, without a comparison")
        return at

    def _entry(self, name: str) -> "Entry":
        entries, errors = [], []
        for params, instance in self.contexts:
            try:
                entries.append(self.problem.entry(params, instance, name))
            except InputError as error:
                errors.append(error)
        if not entries:
            raise errors[0]
        entry = entries[0]
        if any(other.at != entry.at for other in entries):
            raise InputError(f"{name} is not the same place in all the job's configurations")
        if self.example and isinstance(self.example[0], list) != (len(entry.at) == 2):
            shape = "r1c1" if isinstance(self.example[0], list) else "x1"
            raise InputError(
                f"these solutions have no {name}: their entries are named as {shape} is"
            )
        return entry


def _has_option(file: "DlxFile", text: str, wanted: bool) -> HasOption | None:
    from ..algorithms.exact_cover.conditions import options_meant

    if (match := COMPARISON.fullmatch(text)) and COMPARISONS[match[2]] is operator.ne:
        text, wanted = f"{match[1]}={match[3]}", not wanted
    numbers = options_meant(file, text)
    return HasOption(numbers, wanted) if numbers else None
