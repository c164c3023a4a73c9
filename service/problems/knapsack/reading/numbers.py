"""Reads numbers as a spreadsheet saves them: with a decimal comma, thousands or a unit."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ....errors import InputError
from ....inputs.files import quoted
from .raw_instance import NUMBER, Amount, amount
from .units import Unit, is_unit, unit_of_number

CELL = re.compile(r"([^0-9.,]*+)([0-9.,](?:[0-9.,'\u2019\s]*[0-9.,])?)\s*+([^-+0-9.,].*)?")
"""A number in three groups: what comes before it, the digits and what comes after."""
ANY_UNIT = re.compile(r"[A-Za-z]{1,6}")
LONGEST_CELL = 100
WRITTEN_WITH = {
    ".": re.compile(r"([0-9]*|[1-9][0-9]{0,2}([,'\u2019\s][0-9]{3})+)(\.[0-9]*)?"),
    ",": re.compile(r"([0-9]*|[1-9][0-9]{0,2}([.'\u2019\s][0-9]{3})+)(,[0-9]+)?"),
}
"""The numbers that can be written with each decimal mark."""
DOUBTFUL = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
"""A number whose mark may be a decimal one or may separate thousands."""

Cells = list[tuple[str, str]]
"""The cells of a column, each as its place, such as `line 3`, and its text."""


class Written(NamedTuple):
    digits: str
    unit: Unit | None = None


def split_number(cell: str) -> Written | None:
    """Return a number's digits and its unit, or None if the cell is no number."""
    if cell.isdigit() or NUMBER.fullmatch(cell):
        return Written(cell)
    if len(cell) > LONGEST_CELL or not (match := CELL.fullmatch(cell)):
        return None
    before, digits, after = match.groups("")
    if before and not (is_unit(before) and unit_of_number(before).is_money):
        return None
    may_be_unit = not after or is_unit(after) or ANY_UNIT.fullmatch(after)
    if not may_be_unit or set(before + after) & set("-−(/"):
        return None
    return Written(digits, unit_of_number(f"{before} {after}") if before or after else None)


def is_number(cell: str) -> bool:
    return split_number(cell.removeprefix("-")) is not None


def doubtful_mark(digits: str, place: str) -> InputError:
    is_point = "." in digits
    decimal, thousands = ("point", "comma") if is_point else ("comma", "point")
    return InputError(
        f"the {decimal} in {quoted(digits)} ({place}) may be a decimal mark or separate thousands:"
        f" give --decimal-mark {decimal} for {digits.replace(',', '.').rstrip('0').rstrip('.')},"
        f" or --decimal-mark {thousands} for {re.sub('[.,]', '', digits)}"
    )


def decimal_mark(columns: Iterable[Cells]) -> str:
    """Return the file's decimal mark, which 1,5 or 2.25 would settle, but not 1,234."""
    marks = list(map(_Marks, columns))
    settled = {mark: found for column in marks for mark, found in column.settled.items()}
    if len(settled) > 1:
        raise InputError(f"decimal points and commas are mixed: {' and '.join(settled.values())}")
    for column in marks:
        if column.doubtful and not settled:
            raise doubtful_mark(*column.doubtful)
        # Columns may come from different sources, so another's 2.5 does not make 1.200 € a decimal.
        thousands = column.like_thousands
        if thousands and not column.settled and set(thousands[0]) & set(settled):
            raise doubtful_mark(*thousands)
    return next(iter(settled), ".")


class _Marks:
    """The evidence that the numbers of one column give of the decimal mark."""

    def __init__(self, cells: Cells) -> None:
        self.settled: dict[str, str] = {}
        self.doubtful: tuple[str, str] | None = None
        self.like_thousands: tuple[str, str] | None = None
        """A doubtful number that is money, or that ends in 0 where others have no decimals."""
        has_whole = any("." not in cell and "," not in cell for _, cell in cells)
        for place, cell in cells:
            if not ("." in cell or "," in cell) or not (number := split_number(cell)):
                continue
            digits, unit = number
            if DOUBTFUL.fullmatch(digits):
                self.doubtful = self.doubtful or (digits, place)
                if (unit and unit.is_money) or (has_whole and digits.endswith("0")):
                    self.like_thousands = self.like_thousands or (digits, place)
                continue
            marks = [mark for mark, written in WRITTEN_WITH.items() if written.fullmatch(digits)]
            if len(marks) == 1 and marks[0] not in self.settled:
                self.settled[marks[0]] = f"{quoted(digits)} on {place}"


def read_number(cell: str, mark: str, what: str) -> tuple[Amount, Unit | None]:
    """Return a cell's number and its unit. `what` names the number in an error message."""
    digits, unit = split_number(cell) or Written(cell)
    if not digits.isdigit():
        if WRITTEN_WITH[mark].fullmatch(digits):
            digits = re.sub(f"[^0-9{mark}]", "", digits).replace(mark, ".")
        elif mark == "," and WRITTEN_WITH["."].fullmatch(digits):
            raise InputError(f"{what} {quoted(cell)} is not written with a decimal comma")
    return amount(digits, what), unit


def read_column(
    role: str, cells: Cells, heading: Unit | None, mark: str
) -> tuple[list[Amount], Unit | None]:
    """Return the numbers in one unit, and that unit: the heading's, or the cells' smallest."""
    numbers = [
        read_number(cell, mark, f"{place}: the {role}" if place else f"the {role}")
        for place, cell in cells
    ]
    if not any(unit for _, unit in numbers):
        common = heading
        amounts = [number for number, _ in numbers]
    else:
        common = _common_unit(role, numbers, heading or Unit())
        amounts = [_converted(role, number, unit, common) for number, unit in numbers]
    if role == "value" and common and common.is_rate:
        raise InputError(
            f"the values are in {common.name}, and percentages or other rates do not add up: give"
            " each item's value as an amount or, if they are shares of one whole, as a bare number"
        )
    return amounts, common


def _common_unit(role: str, numbers: list[tuple[Amount, Unit | None]], heading: Unit) -> Unit:
    names = dict.fromkeys(unit.name for _, unit in numbers if unit and unit.name)
    if not names or (heading.name and heading.is_known):
        return heading
    smallest, *others = map(Unit, names)
    for unit in others:
        if (unit.ratio_to(smallest) or 1) < 1:
            smallest = unit
    has_bare = any(number.units and not (unit and unit.name) for number, unit in numbers)
    if has_bare and not smallest.is_money:
        raise _different_units(role, smallest, Unit())
    return Unit(smallest.name, heading.times)


def _converted(role: str, number: Amount, unit: Unit | None, common: Unit) -> Amount:
    if unit is None or unit == common:
        return number
    if unit.times == 1 and unit.name == common.name:  # Such as $5 below `Cost in $ thousands`.
        return number
    ratio = unit.ratio_to(common)
    if ratio is None or (converted := Amount.of(number.fraction * ratio)) is None:
        raise _different_units(role, common, unit)
    return converted


def _different_units(role: str, *units: Unit) -> InputError:
    both = " and ".join(repr(str(unit)) if str(unit) else "none" for unit in units)
    return InputError(f"the {role}s have different units, {both}: write them all in one")
