"""Finds a table's columns of weights, values and so on by their headings.

A heading counts if it is one of the words below, once units and fillers are taken out. Failing that
it counts if it holds such a word, and none that makes it another quantity. If two columns count
alike, the user must choose.
"""

import re
from collections.abc import Mapping, Sequence

from ....errors import InputError
from ....inputs.files import quoted
from .raw_instance import MOST_COLUMNS
from .units import LONGEST_HEADING, PERIODS, is_unit_word

HEADINGS = {
    "weight": [{"weight", "wt", "mass"}, {"size", "w"}],
    "value": [{"value", "profit", "val", "worth", "benefit"}, {"price", "v", "p"}],
    "copies": [{"copies", "quantity", "qty", "count", "pieces", "stock", "available"}],
    "name": [{"name"}, {"item", "object", "product"}, {"description", "label"}],
}
"""The sets of words for each role. A later set is tried only if no earlier one has a heading."""
FILLERS = {
    "item", "unit", "each", "in", "of", "on", "hand", "no", "number", "the", "knapsack", "sack",
}  # fmt: skip
MOST = {"max", "maximum"}
BRACKETED = re.compile(r"[(\[][^()\[\]]*[)\]]")
RATE = {"ratio", "rate", "density", "roi", "irr", "apr"}
DIVISOR = re.compile(r"(?:/|(?<![a-z])per(?![a-z]))[\s_0-9]*+([^\W\d_]+|[$€£¥])", re.IGNORECASE)
PERHAPS_COPIES = {
    "amount", "units", "limit", "bound", "bounds", "max", "supply", "inventory", "availability",
    "multiplicity", "unbounded", "unlimited",
}  # fmt: skip
RATIO_OR_CODE = re.compile(
    r"/(?!\s*(item|unit|piece|each))|%|(?<![a-z])per(?![a-z])(?![\W_]*(item|unit|piece|copy))"
    r"|stock[\W_]*(no|nr|num|#)",
    re.IGNORECASE,
)
OF_UNITS = re.compile(r"[a-z]+[\s_]*units?", re.IGNORECASE)
FOR_ALL_COPIES = {"total", "stock", "inventory", "extended", "line"}
OTHER_QUANTITY = {
    "ratio", "density", "rate", "rank", "code", "id", "sku", "class", "category", "group", "type",
    "share", "percent", "percentage", "pct", "margin", "cumulative",
}  # fmt: skip
WORD = re.compile(r"[KMGT]iB|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
COMMENT_FILLERS = {
    "column", "format", "line", "row", "then", "and", "first", "second", "per", "followed", "by",
    "id", "index", "i", "order", "are", "is",
}  # fmt: skip

Named = Mapping[str, str]
"""The heading that an option such as --weight-column gives for each role."""


def find_columns(headings: Sequence[str], named: Named) -> dict[str, int] | None:
    """Return the index of each role's column, or None if this row is no header."""
    if len(headings) > MOST_COLUMNS:
        return None
    folded = [" ".join(heading.split()).casefold() for heading in headings]
    columns: dict[str, int] = {}
    for role, heading in named.items():
        if (wanted := " ".join(heading.split()).casefold()) not in folded:
            return None
        if folded.count(wanted) > 1 or folded.index(wanted) in columns.values():
            raise InputError(f"--{role}-column {quoted(heading)} does not name a column of its own")
        columns[role] = folded.index(wanted)
    rivals = {}
    short = {at: each for at, each in enumerate(headings) if len(each) <= LONGEST_HEADING}
    for role in (each for each in ("capacity", *HEADINGS) if each not in columns):
        free = {at: each for at, each in short.items() if at not in columns.values()}
        if found := _candidates(role, free):
            found = [at for at in found if not OF_UNITS.fullmatch(headings[at])] or found
            columns[role] = found[0]
            rivals[role] = found
    if not {"weight", "value"} <= columns.keys():
        return None
    for role, found in rivals.items():
        if len(found) > 1 and role != "name":
            raise InputError(_choice(role, [headings[at] for at in found]))
        is_total = role in ("weight", "value") and _words(headings[found[0]]) & FOR_ALL_COPIES
        if is_total and "copies" in columns:
            raise InputError(
                f"{quoted(headings[found[0]])} may be for all the copies together: name the {role}"
                f" of one with --{role}-column"
            )
    return {role: columns[role] for role in (*HEADINGS, "capacity") if role in columns}


def doubtful_copies(headings: Sequence[str], columns: Mapping[str, int]) -> str | None:
    """Return an unused heading such as `Order count`, which may or may not be the copies."""
    if "copies" in columns:
        return None
    others = OTHER_QUANTITY | _all_words_of("weight") | _all_words_of("value")
    for heading in (each for at, each in enumerate(headings) if at not in columns.values()):
        words = _words(heading)
        is_count = words & _all_words_of("copies") and not words & others
        if heading.lower() in PERHAPS_COPIES or (is_count and not RATIO_OR_CODE.search(heading)):
            return heading
    return None


def order_in_text(text: str) -> tuple[list[str], bool]:
    """Return the order in which a comment or a title mentions weight and value, if it has both.

    Also tell whether it says nothing else, and so surely names the columns.
    """
    words = [_singular(word) for word in WORD.findall(text)]
    roles = [role for word in words for role in ("weight", "value") if word in _all_words_of(role)]
    order = list(dict.fromkeys(roles))
    is_two_words = len(words) == 2 and min(map(len, words)) > 3
    if is_two_words and len(order) == 1 and not {"capacity", "limit"} & set(words):
        # Such as `weight utility`, where the other word may be the other column's.
        (role,), is_first = order, words[0] in _all_words_of(order[0])
        other = "value" if role == "weight" else "weight"
        return [role, other] if is_first else [other, role], False
    known = _all_words_of("weight") | _all_words_of("value") | FILLERS | COMMENT_FILLERS
    return order if len(order) == 2 else [], len(roles) == 2 and set(words) - _units(text) <= known


def is_capacity(heading: str) -> bool:
    """Tell whether a heading is like `Capacity`, `Max weight` or `Weight limit (kg)`."""
    title = BRACKETED.sub("", heading)
    words = _words(title) - FILLERS - _units(title)
    if "min" in _words(title):  # The least weight, rather than minutes.
        return False
    if "weight" in words:
        return len(words) > 1 and words <= MOST | {"weight", "limit", "capacity"}
    return words - MOST == {"capacity"}


def is_rate(heading: str, weight_heading: str) -> bool:
    """Tell whether a heading names a rate, as `ROI` and `Value per kg` do.

    `Profit per year` adds up, and so is no rate unless the weights are years.
    """
    measures = _words(weight_heading) | _all_words_of("weight") | {"cost"}
    if heading == weight_heading:
        measures = set()
    for divisor in map(_singular, DIVISOR.findall(heading)):
        is_period = any(divisor in period.split() for period in PERIODS)
        if divisor in measures - FILLERS or (is_unit_word(divisor) and not is_period):
            return True
    return bool(_words(heading) & RATE)


def role_of_units(heading: str) -> str | None:
    """Return the role whose units a column or a key holds, as `Weight unit` and `Currency` do."""
    words = _words(heading)
    if not words & {"unit", "uom", "currency"}:
        return None
    if "capacity" in words:
        return "capacity"
    return "value" if words & {"currency", *_all_words_of("value")} else "weight"


def _candidates(role: str, free: Mapping[int, str]) -> list[int]:
    if role == "capacity":
        return [at for at, heading in free.items() if is_capacity(heading)]
    plain = {at: _words(each) for at, each in free.items() if not RATIO_OR_CODE.search(each)}
    ignored = FILLERS | (MOST if role == "copies" else set())
    others = OTHER_QUANTITY - {"code", "id"} if role == "name" else OTHER_QUANTITY
    found: list[int] = []
    for wanted in ({_singular(word) for word in each} for each in HEADINGS[role]):
        cores = {at: words - ((ignored | _units(free[at])) - wanted) for at, words in plain.items()}
        if exact := [at for at, core in cores.items() if core and core <= wanted]:
            return found + exact  # A loose match of an earlier set is a rival.
        if role != "copies" and not found:
            whole_words = {word for word in wanted if len(word) > 1}
            loose = (
                at for at, words in plain.items() if words & whole_words and not words & others
            )
            found = [at for at in loose if not {"weight", "value"} <= plain[at]]
    return found


def _choice(role: str, headings: list[str]) -> str:
    either = " or ".join(map(quoted, headings))
    if role == "capacity":
        return f"the capacity may be {either}, and several constraints are not supported: keep one"
    several = " (several constraints are not supported)" if role == "weight" else ""
    return f"the {role} may be {either}: choose with --{role}-column{several}"


def _words(heading: str) -> set[str]:
    return set(map(_singular, WORD.findall(heading)))


def _units(heading: str) -> set[str]:
    return {_singular(word) for word in WORD.findall(heading) if is_unit_word(word)}


def _singular(word: str) -> str:
    return word.lower().removesuffix("s") or "s"


def _all_words_of(role: str) -> set[str]:
    return {_singular(word) for each in HEADINGS[role] for word in each}
