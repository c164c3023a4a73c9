"""The parts of an expression, each of which is worked out on a whole chunk at once.

A term gives what Python would give for each solution. Python stops at the first false side of an
`and`, so `x1!=0 and 6//x1>1` is no error. Hence a term is told which solutions are *active*: what
it gives for the others does not matter, and must raise nothing.
"""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from textwrap import shorten
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .chunks import Chunk, Flags, Values, objects
from .syntax import Place

COMPARISONS = {
    "=": operator.eq, "==": operator.eq, "!=": operator.ne, "<>": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
ARITHMETIC = {
    "+": operator.add, "-": operator.sub, "*": operator.mul,
    "//": operator.floordiv, "%": operator.mod,
}  # fmt: skip
INTEGERS = range(-(2**63), 2**63)
LONGEST_LIST = 120
SAFE = 2**31
"""The size below which no operation on two integers can overflow."""

Test = Callable[[Chunk, Flags], Flags]
Evaluate = Callable[[Chunk, Flags], Values]


@dataclass(frozen=True)
class Term:
    """A number of each solution, which may also stand as a condition."""

    values: Evaluate
    holds: Test | None = None
    """What it means as a condition. A plain number is none, and has to be compared."""
    stands_alone: bool = False
    """Whether it looks like a cell and is a condition, so that comparing it must be a mistake."""
    instances: range = INTEGERS
    """The instances outside which the condition cannot hold, so that they need not be read."""
    members: Sequence[str] = ()
    """The members of the enum whose values it takes, unless it is a plain number."""


def condition(holds: Test, **options: Any) -> Term:
    """Make the term of a test. As a number it is 1 or 0."""
    return Term(lambda chunk, active: Values(holds(chunk, active)), holds, **options)


def amount(values: Evaluate) -> Term:
    """Make the term of a number that, as a condition, asks for more than 0."""
    return Term(values, lambda chunk, active: values(chunk, active).numbers > 0)


def constant(number: float) -> Term:
    values = Values.of([number])
    return Term(lambda chunk, active: values)


def fits(number: float) -> bool:
    """Tell whether a number fits in 64 bits, as an integer or as a float."""
    return number in INTEGERS if type(number) is int else math.isfinite(number)


def for_active(chunk: Chunk, active: Flags, answers: Callable[[Chunk], list[Any]]) -> list[Any]:
    """Ask something dear about only the active solutions. The others get None."""
    found = np.full(len(chunk), None, object)
    if active.any():
        found[active] = objects(answers(chunk[active]))
    return list(found.tolist())


def negation(holds: Test) -> Term:
    return condition(lambda chunk, active: ~holds(chunk, active))


def all_of(terms: Sequence[Term]) -> Term:
    def holds(chunk: Chunk, active: Flags) -> Flags:
        for each in terms:
            assert each.holds
            active = active & each.holds(chunk, active)
        return active

    ranges = [each.instances for each in terms]
    shared = range(max(each.start for each in ranges), min(each.stop for each in ranges))
    return condition(holds, instances=shared)


def any_of(tests: Sequence[Test]) -> Term:
    def holds(chunk: Chunk, active: Flags) -> Flags:
        undecided = active
        for test in tests:
            undecided = undecided & ~test(chunk, undecided)
        return ~undecided

    return condition(holds)


def comparison(operands: Sequence[Term], signs: Sequence[str], **options: Any) -> Term:
    """Compare each operand with the next. A comparison with a missing number is false."""
    _common_members(operands)

    def holds(chunk: Chunk, active: Flags) -> Flags:
        left = operands[0].values(chunk, active)
        for sign, operand in zip(signs, operands[1:], strict=True):
            right = operand.values(chunk, active)
            active = _present(active, left, right) & COMPARISONS[sign](left.numbers, right.numbers)
            left = right
        return active

    return condition(holds, **options)


def membership(term: Term, members: Sequence[Term], *, wanted: bool) -> Term:
    _common_members([term, *members])

    def holds(chunk: Chunk, active: Flags) -> Flags:
        left, is_member = term.values(chunk, active), np.zeros(len(chunk), np.bool_)
        is_other = ~is_member
        for each in members:
            right = each.values(chunk, active)
            is_member |= _present(left.numbers == right.numbers, right)
            is_other &= _present(left.numbers != right.numbers, right)
        return _present(is_member if wanted else is_other, left)

    return condition(holds)


def arithmetic(first: Term, steps: Sequence[tuple[Place, Term]]) -> Term:
    """Apply to a term each sign in turn, which is known by its place, with its other operand."""

    def values(chunk: Chunk, active: Flags) -> Values:
        left = first.values(chunk, active)
        for sign, operand in steps:
            left = _apply(sign.text, left, operand.values(chunk, active), sign, chunk, active)
        return left

    return Term(values)


def absolute(term: Term, place: Place) -> Term:
    def values(chunk: Chunk, active: Flags) -> Values:
        given = term.values(chunk, active)
        return _apply("*", given, Values(np.where(given.numbers < 0, -1, 1)), place, chunk, active)

    return Term(values)


def extreme(terms: Sequence[Term], *, least: bool) -> Term:
    def values(chunk: Chunk, active: Flags) -> Values:
        found = [each.values(chunk, active) for each in terms]
        pick: Any = np.minimum if least else np.maximum
        return Values(reduce(pick, (each.numbers for each in found)), _missing(*found))

    return Term(values, members=_common_members(terms))


def _common_members(terms: Sequence[Term]) -> Sequence[str]:
    """Return the members of the enum of some terms. Two enums would match by mere position."""
    first, *others = [each.members for each in terms if each.members] or [()]
    for other in others:
        if set(first).isdisjoint(other):
            raise InputError(
                f"one of ({short_list(first)}) cannot be compared with one of ({short_list(other)})"
            )
    return first


def short_list(names: Sequence[str]) -> str:
    return shorten(", ".join(names), LONGEST_LIST, placeholder=" …")


def _apply(sign: str, a: Values, b: Values, place: Place, chunk: Chunk, active: Flags) -> Values:
    """Do one operation exactly, or raise an error that names the first solution where it fails."""

    def refuse(is_faulty: Flags, cause: str) -> None:
        if len(faulty := np.flatnonzero(is_faulty & _present(active, a, b))):
            text = chunk[faulty[:1]].texts[0]
            raise place.error(f"{cause}, in the solution {text:.60}{'…' if text[60:] else ''}")

    left, right = (each.numbers + 0 for each in (a, b))  # That makes integers of Booleans.
    if sign in ("//", "%"):
        refuse(right == 0, "it divides by zero")
        right = np.where(right == 0, 1, right)
    if _is_safe(left) and _is_safe(right):
        return Values(ARITHMETIC[sign](left, right), _missing(a, b))
    exact = ARITHMETIC[sign](left.astype(object), right.astype(object))
    fitting = np.array(list(map(fits, exact)))
    refuse(~fitting, "the result does not fit in 64 bits")
    return Values(np.where(fitting, exact, 0), _missing(a, b))


def _is_safe(numbers: NDArray[Any]) -> bool:
    return bool(numbers.dtype != object and numbers.min() > -SAFE and numbers.max() < SAFE)


def _missing(*values: Values) -> Flags | None:
    flags = [each.missing for each in values if each.missing is not None]
    return reduce(np.logical_or, flags) if flags else None


def _present(flags: Flags, *values: Values) -> Flags:
    """Clear the flags of the solutions that lack one of these values."""
    missing = _missing(*values)
    return flags if missing is None else flags & ~missing
