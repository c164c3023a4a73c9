"""Numbers as a spreadsheet saves them: with a decimal comma, thousands separators or a unit."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain

from ...errors import InputError
from ..files import quoted

CELL = re.compile(r"([$€£¥]?)\s*([0-9.,][0-9.,'\u2019\s]{0,60}?)\s*([$€£¥%]|[A-Za-z]{0,6})")
"""A number with its unit, in three groups: a currency sign, the digits and a suffix."""
WRITTEN_WITH = {
    ".": re.compile(r"([0-9]*|[1-9][0-9]{0,2}([,'\u2019\s][0-9]{3})+)(\.[0-9]*)?"),
    ",": re.compile(r"([0-9]*|[1-9][0-9]{0,2}([.'\u2019\s][0-9]{3})+)(,[0-9]+)?"),
}
"""For each decimal mark, the numbers that can be written with it."""

Cells = list[tuple[str, str]]
"""Each with its place."""


def plain_numbers(columns: Mapping[str, Cells], *, points_may_group: bool) -> list[list[str]]:
    """Each column as decimals with a point, and no unit or thousands separator."""
    mark = _decimal_mark(chain(*columns.values()), points_may_group)
    units = {role: _unit(role, cells) for role, cells in columns.items()}
    if units.get("capacity") and units["capacity"] != (units["weight"] or units["capacity"]):
        raise InputError("the weights and the capacity have different units: write them all in one")
    return [[_plain(cell, mark) for _, cell in cells] for cells in columns.values()]


def _unit(role: str, cells: Cells) -> str:
    matches = (CELL.fullmatch(cell) for _, cell in cells)
    units = sorted({(match[1] + match[3]).lower() for match in matches if match})
    if len(units) > 1:
        both = " and ".join(repr(unit) if unit else "none" for unit in units[:2])
        raise InputError(f"the {role}s have different units, {both}: write them all in one")
    return "".join(units)


def _plain(cell: str, mark: str) -> str:
    match = None if cell.isdigit() else CELL.fullmatch(cell)
    if match and WRITTEN_WITH[mark].fullmatch(match[2]):
        return re.sub(f"[^0-9{mark}]", "", match[2]).replace(mark, ".")
    return cell


def _decimal_mark(cells: Iterable[tuple[str, str]], points_may_group: bool) -> str:
    """A number such as 1,5 or 2.25 settles it for the whole file. 1,234 alone might be either."""
    settled: dict[str, str] = {}
    doubtful = None
    for place, cell in cells:
        match = CELL.fullmatch(cell)
        if not match or not {".", ","} & set(match[2]):
            continue
        marks = [mark for mark, written in WRITTEN_WITH.items() if written.fullmatch(match[2])]
        found = f"{quoted(match[2])} on {place}"
        if len(marks) == 1:
            settled.setdefault(marks[0], found)
        elif marks and ("," in match[2] or points_may_group):
            doubtful = doubtful or found
    if len(settled) > 1:
        raise InputError(f"decimal points and commas are mixed: {' and '.join(settled.values())}")
    if doubtful and not settled:
        raise InputError(
            f"{doubtful} may be a decimal or thousands: save the numbers without thousands"
            " separators, and decimals with another number of places"
        )
    return next(iter(settled), ".")
