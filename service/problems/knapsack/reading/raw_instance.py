"""An instance as it was read, with exact decimals, and its conversion to whole numbers.

Every layout and the options produce a `RawInstance`. `to_items` scales it to integers, and refuses
an instance that is too large for the kernels' memory or their 64-bit arithmetic.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from itertools import compress, islice
from typing import NamedTuple

from ....errors import InputError
from ....inputs.files import quoted
from ..items import ANY_NUMBER, Items
from .units import Unit

MOST_ITEMS, MOST_INSTANCES = 1_000_000, 100_000
MOST_COLUMNS, MOST_CELLS = 1000, 30_000_000
MOST_BUNDLES = 2_000_000
"""K copies of an item are searched as about log2(K) bundles, each of which takes memory."""
MOST_COPIES = 10**9
DIGITS = 18
LARGEST = 10**DIGITS
"""The limit on the capacity and on the total weight and value, in units of the last decimal place.
A sum of a few such numbers still fits in 64 bits."""

NUMBER = re.compile(r"\+?(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]{1,4}))?")
FLOAT_DIGITS = 15
"""The digits that a float holds for sure. A decimal that shows more is taken to be a float."""
MOST_PLACES, FEWEST_ROUNDED_PLACES = 60, 4
SEVERAL_CONSTRAINTS = "several constraints are not supported: keep one weight for each item"
WORDS_FOR_UNLIMITED = ("unlimited", "unbounded", "inf", "infinite", "∞")


class Amount(NamedTuple):
    """An exact decimal: `units` / 10^`places`."""

    units: int
    places: int

    def __str__(self) -> str:
        return f"{Decimal(f'{self.units}e-{self.places}'):f}"

    @property
    def fraction(self) -> Fraction:
        return Fraction(self.units, 10**self.places)

    @classmethod
    def reduced(cls, units: int, places: int) -> "Amount":
        """Return the amount without the zeros at the end of its decimals."""
        while places and units % 10 == 0:
            units, places = units // 10, places - 1
        return cls(units, places)

    @classmethod
    def floor(cls, number: Fraction, places: int) -> "Amount":
        return cls.reduced(number.numerator * 10**places // number.denominator, places)

    @classmethod
    def of(cls, number: Fraction) -> "Amount | None":
        """Return the number as a decimal, or None if that would not be exact."""
        if number.denominator == 1:
            return cls(number.numerator, 0)
        return None if 10**MOST_PLACES % number.denominator else cls.floor(number, MOST_PLACES)


class FileOptions(NamedTuple):
    """The options that say how to read a file."""

    columns: list[str] | None = None
    named: dict[str, str] = {}  # noqa: RUF012
    """The heading that an option gives for each role."""
    capacity: Amount | None = None
    has_copies: bool = False
    first_line: str | None = None
    last_row: str | None = None
    mark: str | None = None
    """The decimal mark, as a character."""


@dataclass
class RawInstance:
    """Items as read from a file or the options, before they are scaled and checked."""

    capacity: Amount | None = None
    weights: list[Amount] = field(default_factory=list)
    values: list[Amount] = field(default_factory=list)
    copies: list[int] = field(default_factory=list)
    """The copies: one number for all items, one for each, or none if they are not stated."""
    names: list[str] = field(default_factory=list)
    capacity_unit: Unit | None = None
    weight_unit: Unit | None = None
    mark: str = "."
    """The decimal mark that the file was read with."""
    notes: list[str] = field(default_factory=list)
    title: str | None = None
    line: int | None = None
    error: str | None = None
    """The reason why this instance of a batch could not be read."""

    def assume_unit(self, role: str, unit: Unit | None) -> None:
        """Give a unit to the capacity, or for any other role to the weights, if there is none."""
        if role == "capacity":
            self.capacity_unit = self.capacity_unit or unit
        else:
            self.weight_unit = self.weight_unit or unit


Reading = tuple[list[RawInstance], list[str]]
"""The instances of a file, and the notes that concern them all."""


def few_instances(instances: Iterable[RawInstance]) -> list[RawInstance]:
    found = list(islice(instances, MOST_INSTANCES + 1))
    if len(found) > MOST_INSTANCES:
        raise InputError(f"more than the limit of {MOST_INSTANCES:,} instances")
    return found


def amount(text: str, what: str) -> Amount:
    """Parse a decimal that is not negative. `what` names it in an error message."""
    if len(text) <= DIGITS and text.isascii() and text.isdigit():
        return Amount(int(text), 0)
    match = NUMBER.fullmatch(text)
    if not match:
        negative = text[:1] in ("-", "−") and NUMBER.fullmatch(text[1:])
        problem = "is negative" if negative else "is not a number such as 12 or 0.5"
        raise InputError(f"{what} {quoted(text)} {problem}" if text else f"{what} is missing")
    whole, fraction, exponent = match.groups("")
    digits = (whole + fraction).rstrip("0")
    places = len(digits) - len(whole) - int(exponent or 0)
    digits = digits.lstrip("0")
    if not digits:
        return Amount(0, 0)
    if places > MOST_PLACES:
        raise InputError(f"{what} {quoted(text)} has more than {MOST_PLACES} decimal places")
    if len(digits) - places > DIGITS + 1:
        raise InputError(f"{what} {quoted(text)} is too large: the limit is {DIGITS} digits")
    return Amount(int(digits) * 10 ** max(-places, 0), max(places, 0))


def copies_of(text: str, what: str) -> int:
    if text.lower() in WORDS_FOR_UNLIMITED:
        return ANY_NUMBER
    if NUMBER.fullmatch(text):
        copies, places = amount(text, what)
        if not places and copies <= MOST_COPIES:
            return copies
    raise InputError(
        f"{what} must be a whole number up to {MOST_COPIES:,} or unlimited, not {quoted(text)}"
    )


def require_small_table(rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise InputError(
            f"it is over the limit of {MOST_COLUMNS:,} columns or {MOST_CELLS:,} cells"
        )


def to_items(raw: RawInstance) -> tuple[Items, dict[str, int]]:
    """Scale to whole numbers, and refuse what is too large for the kernels.

    If the "weights" or "values" had to be rounded, it also gives the places that they keep.
    """
    size = len(raw.weights)
    if not size:
        raise InputError("there are no items")
    if size > MOST_ITEMS:
        raise InputError(f"{size:,} items are over the limit of {MOST_ITEMS:,}")
    if raw.capacity is None:
        raise InputError("the capacity is missing: give it with --capacity")
    copies = raw.copies * size if len(raw.copies) == 1 else raw.copies
    lengths = len(raw.values), len(copies), len(raw.names)
    for what, length in zip(("values", "numbers of copies", "names"), lengths, strict=True):
        if length not in (0, size):
            raise InputError(f"there are {size} weights but {length} {what}")
    amounts = {"weights": [raw.capacity, *raw.weights], "values": raw.values}
    names = _distinct(raw.names)
    rounded: dict[str, int] = {}
    is_trimmed = False
    while True:
        (capacity, *weights), weight_places = in_common_unit(amounts["weights"])
        values, value_places = in_common_unit(amounts["values"])
        items = Items(capacity, weights, values, copies, weight_places, value_places, names)
        if not (excess := _excess(items)):
            return items, rounded
        if not is_trimmed:
            amounts, is_trimmed = _without_idle_digits(raw, raw.capacity, items), True
            continue
        what, digits, places = excess
        amounts[what] = _rounded(amounts[what], what, places - digits, is_again=what in rounded)
        rounded[what] = max(each.places for each in amounts[what])


def _without_idle_digits(
    raw: RawInstance, capacity: Amount, items: Items
) -> dict[str, list[Amount]]:
    """Return the same problem in fewer digits, so that less is rounded.

    The capacity needs no more places than the weights, and an item that cannot be taken needs only
    to be too heavy.
    """
    usable = [
        weight <= items.capacity and copies != 0
        for weight, copies in zip(items.weights, items.copies, strict=True)
    ]
    places = max((each.places for each in compress(raw.weights, usable)), default=0)
    capacity = Amount.floor(capacity.fraction, places)
    too_heavy = Amount(int(capacity.fraction) + 1, 0)
    rows = list(zip(usable, raw.weights, raw.values, strict=True))
    return {
        "weights": [capacity, *(weight if can else too_heavy for can, weight, _ in rows)],
        "values": [value if can else Amount(0, 0) for can, _, value in rows],
    }


def _rounded(amounts: list[Amount], what: str, fitting: int, *, is_again: bool) -> list[Amount]:
    """Round off floats' noise, as in 0.30000000000000004, or the next time to `fitting` places."""
    is_float = [bool(each.places) and len(str(each.units)) > FLOAT_DIGITS for each in amounts]
    if (fitting < FEWEST_ROUNDED_PLACES and is_again) or not (any(is_float) or is_again):
        places = max(each.places for each in amounts)
        advice = f"round them to fewer than {places} decimals" if places else "use larger units"
        raise InputError(
            f"the {what} are too large: they come to more than {DIGITS} digits; {advice}"
        )

    def shorten(units: int, places: int) -> Amount:
        dropped = places - fitting if is_again else len(str(units)) - FLOAT_DIGITS
        dropped = min(max(dropped, 0), places)
        return Amount.reduced(round(units, -dropped) // 10**dropped, places - dropped)

    return [shorten(*each) for each in amounts]


def in_common_unit(amounts: list[Amount]) -> tuple[list[int], int]:
    """Return the amounts as integers in one common unit, and that unit's decimal places."""
    most = max((places for _, places in amounts), default=0)
    return [units * 10 ** (most - places) for units, places in amounts], most


def _distinct(names: list[str]) -> list[str]:
    """Make names unique, by adding the item's number to an empty or repeated one."""
    uses = Counter(names)
    distinct = [
        f"item{item}" if not name else name if uses[name] == 1 else f"{name} (item{item})"
        for item, name in enumerate(names, 1)
    ]
    return distinct if len(set(distinct)) == len(distinct) else _distinct(distinct)


def _excess(items: Items) -> tuple[str, int, int] | None:
    """Say whether the weights or the values are too large, by how many digits, and their places."""
    all_weight = all_value = bundles = 0
    rows = zip(items.weights, items.values, items.copies, strict=True)
    for item, (weight, value, copies) in enumerate(rows):
        if weight:
            fitting = items.capacity // weight
            copies = fitting if copies == ANY_NUMBER else min(copies, fitting)
        elif copies == ANY_NUMBER:
            raise InputError(f"unbounded: {items.name(item)} weighs 0 and has unlimited copies")
        all_weight += weight * copies
        all_value += value * copies
        bundles += copies.bit_length()
    for what, largest, places in (
        ("weights", max(all_weight, items.capacity, *items.weights), items.weight_places),
        ("values", max(all_value, *items.values), items.value_places),
    ):
        if largest > LARGEST or places > DIGITS:
            return what, max(len(str(largest)), places) - DIGITS, places
    if bundles > MOST_BUNDLES:
        raise InputError(
            f"too many items and copies: they make {bundles:,} bundles of 1, 2, 4… copies,"
            f" over the limit of {MOST_BUNDLES:,}"
        )
    return None
