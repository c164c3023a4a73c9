"""Which column of a table is the weight, the value, and so on, by its heading.

A heading counts if it is one of the words below, once units and fillers are taken out. Failing that
it counts if it holds such a word, and none that makes it another quantity. If two columns count
alike, the user must choose.
"""

import re
from collections.abc import Mapping, Sequence

from ...errors import InputError
from ..files import quoted

ROLES = "capacity", "weight", "value", "copies", "name"
HEADINGS = {
    "weight": [{"weight", "wt", "mass"}, {"size", "w"}],
    "value": [{"value", "profit", "val", "worth", "benefit"}, {"price", "v", "p"}],
    "copies": [{"copies", "quantity", "qty", "count", "pieces", "stock", "available"}],
    "name": [{"name"}, {"item", "object", "product"}, {"description", "label"}],
}
"""A later set is tried only if no column is in an earlier one."""
FILLERS = {
    "item", "unit", "each", "in", "of", "on", "hand", "no", "number", "the", "knapsack", "sack",
}  # fmt: skip
MOST = {"max", "maximum"}
UNITS = {
    "kg", "g", "gram", "lb", "lbs", "oz", "t", "ton", "tonne", "mb", "gb", "usd", "eur", "gbp",
    "dollar", "euro", "point",
}  # fmt: skip
RATIO = re.compile(
    r"/(?!\s*(item|unit|piece|each))|%|\bper\b(?!\s*(item|unit|piece|copy))", re.IGNORECASE
)
OTHER_QUANTITY = {
    "ratio", "density", "rate", "rank", "code", "id", "sku", "class", "category", "group", "type",
    "share", "percent", "cumulative",
}  # fmt: skip
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
COMMENT_FILLERS = {
    "column", "format", "line", "row", "then", "and", "first", "second", "per", "followed", "by",
    "id", "index", "i", "order", "are", "is",
}  # fmt: skip

Named = Mapping[str, str]
"""For a role, the heading that an option names outright."""


def find_columns(headings: Sequence[str], named: Named) -> dict[str, int] | None:
    """The index of each role's column, or None if this row is no header."""
    folded = [" ".join(heading.split()).casefold() for heading in headings]
    columns: dict[str, int] = {}
    for role, heading in named.items():
        if (wanted := " ".join(heading.split()).casefold()) not in folded:
            return None
        if folded.count(wanted) > 1 or folded.index(wanted) in columns.values():
            raise InputError(f"--{role}-column {quoted(heading)} does not name a column of its own")
        columns[role] = folded.index(wanted)
    rivals = {}
    for role in (each for each in ROLES if each not in columns):
        free = {at: heading for at, heading in enumerate(headings) if at not in columns.values()}
        if found := _candidates(role, free):
            columns[role] = found[0]
            rivals[role] = found
    if not {"weight", "value"} <= columns.keys():
        return None
    for role, found in rivals.items():
        if len(found) > 1 and role != "name":
            raise InputError(_choice(role, [headings[at] for at in found]))
    return {role: columns[role] for role in (*ROLES[1:], ROLES[0]) if role in columns}


def doubtful_copies(headings: Sequence[str], columns: Mapping[str, int]) -> str | None:
    """A heading such as `Order count`, which may or may not be the copies."""
    for at, heading in enumerate(headings):
        words = _words(heading)
        is_free = at not in columns.values() and "copies" not in columns
        others = OTHER_QUANTITY | _all_words_of("weight") | _all_words_of("value")
        if (
            is_free
            and words & _all_words_of("copies")
            and not words & others
            and not RATIO.search(heading)
        ):
            return heading
    return None


def order_in_text(text: str) -> tuple[list[str], bool]:
    """The order in which a comment or a title mentions weight and value, if it mentions both; and
    whether it says nothing else, and so surely names the columns."""
    words = [_singular(word) for word in WORD.findall(text)]
    roles = [role for word in words for role in ("weight", "value") if word in _all_words_of(role)]
    order = list(dict.fromkeys(roles))
    known = _all_words_of("weight") | _all_words_of("value") | FILLERS | UNITS | COMMENT_FILLERS
    return order if len(order) == 2 else [], len(roles) == 2 and set(words) <= known


def is_capacity(heading: str) -> bool:
    """Such as `Capacity`, `Max weight` or `Weight limit (kg)`."""
    words = _words(heading) - FILLERS - UNITS
    if "weight" in words:
        return set() < words - {"weight"} <= MOST | {"limit", "capacity"}
    return words - MOST == {"capacity"}


def _candidates(role: str, free: Mapping[int, str]) -> list[int]:
    if role == "capacity":
        return [at for at, heading in free.items() if is_capacity(heading)]
    plain = {at: _words(heading) for at, heading in free.items() if not RATIO.search(heading)}
    for wanted in ({_singular(word) for word in each} for each in HEADINGS[role]):
        beside = (FILLERS | UNITS | (MOST if role == "copies" else set())) - wanted
        if exact := [at for at, words in plain.items() if set() < words - beside <= wanted]:
            return exact
        whole_words = {word for word in wanted if len(word) > 1} if role != "copies" else set()
        others = OTHER_QUANTITY - {"code", "id"} if role == "name" else OTHER_QUANTITY
        if loose := [
            at for at, words in plain.items() if words & whole_words and not words & others
        ]:
            return loose
    return []


def _choice(role: str, headings: list[str]) -> str:
    either = " or ".join(map(quoted, headings))
    if role == "capacity":
        return f"the capacity may be {either}, and several constraints are not supported: keep one"
    several = " (several constraints are not supported)" * (role == "weight")
    return f"the {role} may be {either}: choose with --{role}-column{several}"


def _words(heading: str) -> set[str]:
    return set(map(_singular, WORD.findall(heading)))


def _singular(word: str) -> str:
    return word.lower().removesuffix("s") or "s"


def _all_words_of(role: str) -> set[str]:
    return {_singular(word) for each in HEADINGS[role] for word in each}
