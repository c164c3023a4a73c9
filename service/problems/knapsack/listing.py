"""An instance as somebody wrote it down, and its exact translation into whole numbers."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ...errors import InputError
from .items import ANY_NUMBER, Items

MOST_ITEMS = 1_000_000
MOST_BUNDLES = 2_000_000
"""K copies of an item are searched as about log2(K) bundles, each of which takes memory."""
MOST_COPIES = 10**9
DIGITS = 18
LARGEST = 10**DIGITS
"""Of the capacity and the totals, in units of the last decimal place: a few add up in 64 bits."""

NUMBER = re.compile(r"\+?(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]{1,4}))?")
NO_END = ("unlimited", "unbounded", "inf", "infinite", "∞")


class Amount(NamedTuple):
    """An exact decimal: `units` / 10^`places`."""

    units: int
    places: int


@dataclass
class Listing:
    """Items as read from a file or the options, before anything is made of them."""

    capacity: Amount | None = None
    weights: list[Amount] = field(default_factory=list)
    values: list[Amount] = field(default_factory=list)
    copies: list[int] = field(default_factory=list)
    """Empty if not stated, else one number for all items or one for each."""
    names: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    title: str | None = None
    line: int | None = None
    error: str | None = None
    """Why this instance of a batch could not be read."""

    def add(self, weight: str, value: str, line: int) -> None:
        if len(self.weights) == MOST_ITEMS:
            raise InputError(f"line {line}: more than the limit of {MOST_ITEMS:,} items")
        self.weights.append(amount(weight, f"line {line}: the weight"))
        self.values.append(amount(value, f"line {line}: the value"))


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else f"{text[:40]}…")


def amount(text: str, what: str) -> Amount:
    """Read a decimal. `what` begins the message if it is none."""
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
    if places > DIGITS:
        raise InputError(f"{what} {quoted(text)} has more than {DIGITS} decimal places")
    if len(digits) - min(places, 0) > DIGITS + 1:
        raise InputError(f"{what} {quoted(text)} is too large: the limit is {DIGITS} digits")
    return Amount(int(digits) * 10 ** max(-places, 0), max(places, 0))


def copies_of(text: str, what: str) -> int:
    if text.lower() in NO_END:
        return ANY_NUMBER
    if NUMBER.fullmatch(text):
        copies, places = amount(text, what)
        if not places and copies <= MOST_COPIES:
            return copies
    raise InputError(
        f"{what} must be a whole number up to {MOST_COPIES:,} or unlimited, not {quoted(text)}"
    )


def to_items(listing: Listing) -> Items:
    """Scale to whole numbers, and refuse what the kernels could not solve exactly."""
    size = len(listing.weights)
    if not size:
        raise InputError("there are no items")
    if size > MOST_ITEMS:
        raise InputError(f"{size:,} items are over the limit of {MOST_ITEMS:,}")
    if listing.capacity is None:
        raise InputError("the capacity is missing: give it with --capacity")
    copies = listing.copies * size if len(listing.copies) == 1 else listing.copies
    lengths = len(listing.values), len(copies), len(listing.names)
    for what, length in zip(("values", "numbers of copies", "names"), lengths, strict=True):
        if length not in (0, size):
            raise InputError(f"there are {size} weights but {length} {what}")
    (capacity, *weights), weight_places = _scaled([listing.capacity, *listing.weights])
    values, value_places = _scaled(listing.values)
    names = _distinct(listing.names)
    items = Items(capacity, weights, values, copies, weight_places, value_places, names)
    _check_range(items)
    return items


def _scaled(amounts: list[Amount]) -> tuple[list[int], int]:
    most = max(places for _, places in amounts)
    return [units * 10 ** (most - places) for units, places in amounts], most


def _distinct(names: list[str]) -> list[str]:
    """Tell apart, by their positions, items that have no name or the same name."""
    uses = Counter(names)
    distinct = [
        f"item{item}" if not name else name if uses[name] == 1 else f"{name} (item{item})"
        for item, name in enumerate(names, 1)
    ]
    return distinct if len(set(distinct)) == len(distinct) else _distinct(distinct)


def _check_range(items: Items) -> None:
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
        if largest > LARGEST:
            advice = f"round them to fewer than {places} decimals" if places else "use larger units"
            raise InputError(
                f"the {what} are too large: they come to more than {DIGITS} digits; {advice}"
            )
    if bundles > MOST_BUNDLES:
        raise InputError(
            f"too many items and copies: they make {bundles:,} bundles of 1, 2, 4… copies,"
            f" over the limit of {MOST_BUNDLES:,}"
        )
