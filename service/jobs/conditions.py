"""The conditions of `--where`."""

import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ..errors import InputError
from .records import Kind, Spec

COMPARISONS = {
    "=": operator.eq, "==": operator.eq, "!=": operator.ne, "<>": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
COMPARISON = re.compile(r"(.+?)\s*(==|!=|<>|<=|>=|=|<|>)\s*(.+)")
NUMBER = re.compile(r"[+-]?[0-9]{1,19}")
NEGATION = re.compile(r"(?:not\s+|!)(.+)", re.IGNORECASE)
COLUMNS = {Kind.MOVES: (), Kind.INSTANCES: ("instance",), Kind.SEEDS: ("instance", "seed")}

Operand = int | str | tuple[int, ...]
"""A number, the name of a column, or a place in the solution."""


class Comparison(NamedTuple):
    left: Operand
    compare: Callable[[Any, Any], Any]
    right: Operand


class Property(NamedTuple):
    name: str
    wanted: bool


Condition = Comparison | Property


class Parser:
    def __init__(self, spec: Spec, instance: str | None, sample: list[Any] | None) -> None:
        """`instance` is the job's first. `sample` is any of its solutions."""
        from ..problems import registry

        self.problem = registry.get(spec.problem)
        self.spec, self.instance, self.sample = spec, instance, sample

    def parse(self, text: str) -> Condition:
        try:
            return self._condition(text.strip())
        except InputError as error:
            names = ", ".join((*self.problem.property_names, *COLUMNS[self.spec.kind]))
            also = f" (it also knows {names})" if names else ""
            raise InputError(f"--where {text}: {error}{also}") from None

    def _condition(self, text: str) -> Condition:
        if match := COMPARISON.fullmatch(text):
            left, sign, right = match.groups()
            return Comparison(self._operand(left), COMPARISONS[sign], self._operand(right))
        negated = NEGATION.fullmatch(text)
        name = negated[1] if negated else text
        for known in self.problem.property_names:
            if known.lower() == name.lower():
                return Property(known, not negated)
        at, implied = self._entry(name)
        if implied is None:
            raise InputError(f"compare it with something, as in {name}=1")
        return Comparison(at, operator.ne if negated else operator.eq, implied)

    def _operand(self, text: str) -> Operand:
        if NUMBER.fullmatch(text) and abs(int(text)) < 2**63:
            return int(text)
        if text.lower() in COLUMNS[self.spec.kind]:
            return text.lower()
        at, implied = self._entry(text)
        if implied is not None:
            raise InputError(f"{text} stands alone, without a comparison")
        return at

    def _entry(self, name: str) -> tuple[tuple[int, ...], int | None]:
        entry = self.problem.entry(self.spec.params, self.instance, name)
        if self.sample and isinstance(self.sample[0], list) != (len(entry.at) == 2):
            shape = "r1c1" if isinstance(self.sample[0], list) else "x1"
            raise InputError(
                f"these solutions have no {name}: their entries are named as {shape} is"
            )
        return entry
