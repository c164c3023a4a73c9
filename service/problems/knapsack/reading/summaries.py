"""Rows of a table that sum up its items. As an item, one would silently change the answer."""

import re
from collections.abc import Sequence
from itertools import accumulate
from operator import mul
from statistics import median_high, median_low

from .raw_instance import Amount, RawInstance, in_common_unit

SUMMARY = re.compile(
    r"((grand|sub)[ -]?)?(totals?|sum|average|avg|mean|median|std|st\.? ?dev)"
    r"( (weight|value|of|all|items|\([^()]*\)))*[.:]?",
    re.IGNORECASE,
)
"""A label that leaves no doubt."""
PERHAPS_TOTAL = re.compile(r"\b(sub)?(totals?|sum)\b", re.IGNORECASE)
PERHAPS_STATISTIC = re.compile(r"(min|max)(imum)?\.?|count", re.IGNORECASE)
FEWEST_TO_SUM = 3
"""With fewer items above it, a named item may well be their sum by chance."""
LAST_ROWS = 3


def find_subtotal(labels: Sequence[str], raw: RawInstance) -> int | None:
    """The index of a row called such as `Total`, or such as `Food total` if it adds up."""
    suspects = [at for at, label in enumerate(labels) if PERHAPS_TOTAL.search(label)]
    before = (
        [[0, *accumulate(_scaled(each))] for each in (raw.weights, raw.values)] if suspects else []
    )
    starts = {pair: at for at, pair in reversed(list(enumerate(zip(*before, strict=True))))}
    for at, label in enumerate(labels):
        if SUMMARY.fullmatch(label):
            return at
    for at in suspects:
        # If it is the sum of some rows just above it, this is the sum of all before those.
        rest = tuple(2 * sums[at] - sums[at + 1] for sums in before)
        if starts.get(rest, at) < at:
            return at
    return None


def find_footer(labels: Sequence[str], raw: RawInstance) -> int | None:
    """The index of one of the last rows, if it is a figure about all those above it."""
    columns = _scaled(raw.weights), _scaled(raw.values)
    for at in range(max(1, len(labels) - LAST_ROWS), len(labels)):
        is_nameless = any(raw.names) and not raw.names[at]
        has_evidence = is_nameless or (at >= FEWEST_TO_SUM and raw.weights != raw.values)
        is_sum = all(sum(each[:at]) == each[at] for each in columns)
        is_mean = all(_is_mean(each, at) for each in (raw.weights, raw.values))
        shows_decimals = (
            raw.weights[at].places > raw.weights[0].places
            or raw.values[at].places > raw.values[0].places
        )
        if has_evidence and (is_sum or (is_mean and (is_nameless or shows_decimals))):
            return at
        if PERHAPS_STATISTIC.fullmatch(labels[at]):
            is_extreme = all(each[at] in (min(each[:at]), max(each[:at])) for each in columns)
            if is_extreme or raw.weights[at] == raw.values[at] == (at, 0):
                return at
    return None


def may_sum_up(figure: Amount, column: list[Amount], copies: list[int]) -> bool:
    """Whether a figure is near the total, the mean or the median of a column."""
    (shown, *numbers), places = in_common_unit([figure, *column])
    slack = max(10 ** (places - figure.places) / 2, shown / 100)
    total = sum(numbers)
    median = (median_low(numbers) + median_high(numbers)) / 2
    summaries = total, sum(map(mul, numbers, copies or [1] * len(numbers))), total / len(numbers)
    return any(abs(shown - each) <= slack for each in (*summaries, median))


def _scaled(amounts: list[Amount]) -> list[int]:
    return in_common_unit(amounts)[0]


def _is_mean(amounts: list[Amount], at: int) -> bool:
    """It may be rounded to the places that it shows."""
    *above, mean = _scaled(amounts[: at + 1])
    last_place = mean // max(1, amounts[at].units) if amounts[at].places else 0
    return 2 * abs(sum(above) - at * mean) <= at * last_place
