"""Reads a column of numbers, written with a decimal point or with a decimal comma."""

import re
from collections.abc import Iterable
from decimal import Decimal

POINT, COMMA = ".", ","
MARKS = frozenset((POINT, COMMA))
INFINITY = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)
LARGEST_EXACT = 2**53
MOST_DIGITS = 400

_GROUP_SIGNS = {POINT: ",' \u00a0\u202f\u2019", COMMA: ".' \u00a0\u202f\u2019"}
_FORMS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?[0-9])([0-9]*|[1-9][0-9]{{0,2}}([{signs}][0-9]{{3}})+)([{mark}][0-9]*)?"
        r"([eE][+-]?[0-9]{1,3})?"
    )
    for mark, signs in _GROUP_SIGNS.items()
}
_PLAIN = {
    mark: str.maketrans({mark: POINT, "∞": "inf"} | dict.fromkeys(signs))
    for mark, signs in _GROUP_SIGNS.items()
}


def marks_of(cell: str) -> frozenset[str]:
    """Return the decimal marks under which a cell is a number: both for `7` and for `1,234`."""
    cell = cell.replace("−", "-")
    if len(cell) > MOST_DIGITS:
        return frozenset()
    if INFINITY.fullmatch(cell):
        return MARKS
    return frozenset(mark for mark in MARKS if _FORMS[mark].fullmatch(cell))


def common_marks(cells: Iterable[str]) -> frozenset[str]:
    """Return the marks under which all those of the cells that are numbers at all can be read."""
    return MARKS.intersection(*filter(None, map(marks_of, cells)))


def number(cell: str, mark: str) -> float:
    """Read a cell that is a number under this mark. A whole one is an integer, and exact."""
    plain = cell.replace("−", "-").translate(_PLAIN[mark])
    if abs(value := float(plain)) < LARGEST_EXACT:
        return int(value) if value.is_integer() else value
    is_spelt_out = plain.lstrip("+-").removesuffix(".0").isdigit()
    return int(Decimal(plain)) if is_spelt_out and abs(value) != float("inf") else value
