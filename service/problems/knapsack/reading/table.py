"""Turns a table of text, from a spreadsheet or from JSON, into items.

Where a wrong guess would silently change the answer, as taking a row of totals for an item would,
the table is refused.
"""

import re
from collections.abc import Sequence
from itertools import accumulate
from operator import mul
from statistics import median_high, median_low
from typing import NamedTuple

from ....errors import InputError
from ....inputs.files import quoted
from ....inputs.rows import Row, skipped_note
from .headings import doubtful_copies, is_capacity, is_rate, role_of_units
from .numbers import DOUBTFUL, decimal_mark, is_number, read_column, read_number
from .raw_instance import Amount, FileOptions, RawInstance, copies_of, in_common_unit
from .units import Unit, is_unit, unit_of_heading, unit_of_number

FIGURES = "weight", "value"
SUMMARY = re.compile(
    r"((grand|sub)[ -]?)?(totals?|sum|average|avg|mean|median|std|st\.? ?dev)"
    r"( (weight|value|of|all|items|\([^()]*\)))*[.:]?",
    re.IGNORECASE,
)
"""A label that surely marks a row of totals or averages."""
PERHAPS_TOTAL = re.compile(r"\b(sub)?(totals?|sum)\b", re.IGNORECASE)
PERHAPS_STATISTIC = re.compile(r"(min|max)(imum)?\.?|count", re.IGNORECASE)
FEWEST_TO_SUM = 3
"""The fewest items above a named row of sums. It may well be the sum of fewer by chance."""
LAST_ROWS = 3


class Capacity(NamedTuple):
    """A capacity as a file states it, such as `3` after the label `Capacity (kg)`."""

    place: str
    label: str
    cell: str


class Table(NamedTuple):
    headings: list[str]
    columns: dict[str, int]
    """The index of the column of each role that was found."""
    rows: list[Row]
    capacities: tuple[Capacity, ...] = ()
    """The capacities that are stated outside the table."""

    def column(self, role: str) -> list[str]:
        return [row.cells[self.columns[role]] for row in self.rows]


def to_instance(table: Table, options: FileOptions) -> RawInstance:
    rows, capacities = table.rows, [*table.capacities, *_capacity_column(table)]
    summaries: list[Row] = []
    while len(rows) > 1 and _label(rows[-1]) and _is_footer(rows[-1], options, len(summaries)):
        summaries.append(row := rows.pop())
        if is_capacity(_label(row)):
            parts = [part.strip() for cell in row.cells for part in cell.split(":")]
            capacities += stated_capacity(row.place, parts)
    if options.last_row == "totals" and not summaries and rows:
        summaries.append(rows.pop())
    table = _with_units_in_cells(table)
    _refuse_doubtful_columns(table, options)
    places = [row.place for row in rows]
    cells = {role: list(zip(places, table.column(role), strict=True)) for role in FIGURES}
    units = {role: unit_of_heading(table.headings[table.columns[role]]) for role in FIGURES}
    limits = [(each.place, each.cell) for each in capacities]
    raw = RawInstance(notes=[_columns_note(table)])
    raw.mark = options.mark or decimal_mark([cells["weight"] + limits, cells["value"]])
    raw.weights, raw.weight_unit = read_column("weight", cells["weight"], units["weight"], raw.mark)
    raw.values, _ = read_column("value", cells["value"], units["value"], raw.mark)
    if "name" in table.columns:
        raw.names = [" ".join(name.split()) for name in table.column("name")]
    if "copies" in table.columns:
        copies = zip(places, table.column("copies"), strict=True)
        raw.copies = [_copies(cell, place, raw.mark) for place, cell in copies]
    raw.capacity, raw.capacity_unit = _one_capacity(capacities, raw.mark)
    _refuse_summaries(rows, raw, options)
    if not options.last_row:
        _refuse_items_named_like_summaries(table, summaries, raw)
    stating = [row for row in summaries if is_capacity(_label(row))]
    raw.notes += [f"The capacity is read from {row.place}." for row in stating]
    left_out = [row for row in summaries if row not in stating]
    raw.notes += skipped_note((row.line for row in left_out if row.line), "totals or the like")
    raw.notes += [
        f"Left out as totals or the like: {row.place}." for row in left_out if not row.line
    ]
    return raw


def stated_capacity(place: str, cells: list[str]) -> list[Capacity]:
    """Return the capacity in cells such as `Capacity`, `3` and `kg`, if they have a number."""
    label = next((cell for cell in cells if is_capacity(cell)), "")
    numbers = [cell for cell in cells if is_number(cell)]
    if len(set(numbers)) > 1:
        raise InputError(f"{place} has several capacities, and only one is supported")
    return [Capacity(place, " ".join([label, *filter(is_unit, cells)]), it) for it in numbers[:1]]


def _capacity_column(table: Table) -> list[Capacity]:
    if (at := table.columns.get("capacity")) is None:
        return []
    places = {row.cells[at]: row.place for row in reversed(table.rows) if row.cells[at]}
    return [Capacity(place, table.headings[at], cell) for cell, place in reversed(places.items())]


def _with_units_in_cells(table: Table) -> Table:
    """Add the cells of a column such as `Unit` to the figures that it names, or on its left."""
    columns = dict(table.columns)
    for at, heading in enumerate(table.headings):
        if at in columns.values():
            continue
        is_unnamed = heading in ("", numbered_heading(at))
        units = {row.cells[at] for row in table.rows} - {""}
        role = role_of_units(heading)
        if not (is_unnamed or role):
            _refuse_unread_units(heading, units)
            continue
        if not any(map(is_unit, units)):
            continue
        if is_unnamed or heading.lower() in ("unit", "units", "currency"):
            role = next((each for each in FIGURES if columns[each] == at - 1), role)
        if role in FIGURES:
            for row in table.rows:
                row.cells[columns[role]] = f"{row.cells[columns[role]]} {row.cells[at]}".strip()
            columns[f"{role}'s unit"] = at
        else:
            _refuse_unread_units(heading or numbered_heading(at), units)
    return table._replace(columns=columns)


def numbered_heading(at: int) -> str:
    return f"column {at + 1}"


def _refuse_unread_units(heading: str, cells: set[str]) -> None:
    """Refuse an unused column that mixes kg and g, or USD and JPY, but not sizes like M and L."""
    if len(cells) < 2 or not all(map(is_unit, cells)):
        return
    first, *others = units = sorted(set(map(unit_of_number, cells)))
    is_money = all(each.is_money for each in units)
    is_one_kind = all(
        bool(each.name) == bool(first.name) and each.ratio_to(first) for each in others
    )
    if others and (is_money or is_one_kind):
        raise InputError(
            f"{quoted(heading)} has different units, {first} and {others[0]}: if they are those of"
            " the weights or the values, call it 'weight unit' or 'value unit', and else remove it"
        )


def _refuse_doubtful_columns(table: Table, options: FileOptions) -> None:
    if not options.has_copies and (heading := doubtful_copies(table.headings, table.columns)):
        raise InputError(
            f"{quoted(heading)} may be the number of copies: give --copies-column if it is, and"
            " else --copies 1"
        )
    for role in FIGURES:
        heading = table.headings[table.columns[role]]
        if is_rate(heading, table.headings[table.columns["weight"]]):
            raise InputError(
                f"{quoted(heading)} is a rate, and rates do not add up: give each item's {role} as"
                " an amount or, if it is one, change the heading"
            )


def _copies(cell: str, place: str, mark: str) -> int:
    if DOUBTFUL.fullmatch(cell):
        if mark == "." and "." in cell:  # Nobody means one copy by 1.000.
            raise InputError(f"{place}: write the copies {quoted(cell)} without a point")
        cell = str(read_number(cell, mark, f"{place}: the copies")[0])
    return copies_of(cell, f"{place}: the copies")


def _columns_note(table: Table) -> str:
    headings, columns = table.headings, table.columns
    used = [f"{role} from {quoted(headings[at])}" for role, at in columns.items()]
    rest = (cell for at, cell in enumerate(headings) if at not in columns.values() and cell)
    unused = ", ".join(map(quoted, rest))
    note = f"Columns read: {', '.join(used)}"
    return f"{note}; not used: {unused}." if unused else f"{note}."


def _label(row: Row) -> str:
    """Return a row's first cell that is neither empty nor a number."""
    return next((cell for cell in row.cells if cell and not is_number(cell)), "")


def _is_footer(row: Row, options: FileOptions, below: int) -> bool:
    if options.last_row == "item":
        return False
    is_forced = options.last_row == "totals" and not below
    return bool(is_forced or SUMMARY.fullmatch(_label(row)) or is_capacity(_label(row)))


def _one_capacity(stated: list[Capacity], mark: str) -> tuple[Amount | None, Unit | None]:
    amounts: dict[tuple[Amount, Unit | None], str] = {}
    for place, label, cell in stated:
        number, unit = read_number(cell, mark, f"{place}: the capacity")
        labelled = unit_of_heading(label)
        if unit and labelled:
            times = unit.times if unit.times > 1 else labelled.times
            unit = Unit(unit.name or labelled.name, times)
        amounts.setdefault((number, unit or labelled), place)
    if len(amounts) > 1:
        one, other, *_ = amounts.values()
        raise InputError(
            f"{one} and {other} have different capacities, and several constraints or sacks are not"
            " supported: keep one"
        )
    return next(iter(amounts), (None, None))


def _refuse_items_named_like_summaries(table: Table, rows: list[Row], raw: RawInstance) -> None:
    """Refuse a last row called `Total` or `Average` whose figures are nothing of the kind."""
    for row in rows:
        cells = [row.cells[table.columns[role]] for role in FIGURES]
        is_deviation = _label(row).lower().startswith("st")
        if is_capacity(_label(row)) or is_deviation or not all(map(is_number, cells)):
            continue
        figures = [read_number(cell, raw.mark, f"{row.place}: the figure")[0] for cell in cells]
        columns = zip(figures, (raw.weights, raw.values), strict=True)
        if not any(_may_sum_up(figure, column, raw.copies) for figure, column in columns):
            raise InputError(
                f"{row.place} is called {quoted(_label(row))}, but does not sum up the rows above"
                " it: give --last-row totals to leave it out, or --last-row item"
            )


def _refuse_summaries(rows: list[Row], raw: RawInstance, options: FileOptions) -> None:
    if options.last_row == "item":
        return
    labels = list(map(_label, rows))
    found = [at for find in (_find_subtotal, _find_footer) if (at := find(labels, raw)) is not None]
    if found and min(found) == len(rows) - 1:
        raise InputError(
            f"{rows[-1].place} looks like totals: give --last-row totals to leave it out, or"
            " --last-row item"
        )
    if found:
        raise InputError(
            f"{rows[min(found)].place} looks like totals: delete it or, if every row is an item,"
            " give --last-row item"
        )


def _find_subtotal(labels: Sequence[str], raw: RawInstance) -> int | None:
    """Return the index of a row called `Total` or the like, or `Food total` if it adds up."""
    for at, label in enumerate(labels):
        if SUMMARY.fullmatch(label):
            return at
    if not (suspects := [at for at, label in enumerate(labels) if PERHAPS_TOTAL.search(label)]):
        return None
    before = [[0, *accumulate(_scaled(each))] for each in (raw.weights, raw.values)]
    starts = {pair: at for at, pair in reversed(list(enumerate(zip(*before, strict=True))))}
    for at in suspects:
        # If it is the sum of some rows just above it, this is the sum of all before those.
        rest = tuple(2 * sums[at] - sums[at + 1] for sums in before)
        if starts.get(rest, at) < at:
            return at
    return None


def _find_footer(labels: Sequence[str], raw: RawInstance) -> int | None:
    """Return the index of one of the last rows, if it sums up all the rows above it."""
    columns = _scaled(raw.weights), _scaled(raw.values)
    for at in range(max(1, len(labels) - LAST_ROWS), len(labels)):
        is_nameless = any(raw.names) and not raw.names[at]
        has_evidence = is_nameless or (at >= FEWEST_TO_SUM and raw.weights != raw.values)
        is_sum = all(sum(each[:at]) == each[at] for each in columns)
        is_mean = all(_is_mean(each, at) for each in (raw.weights, raw.values))
        shows_decimals = any(each[at].places > each[0].places for each in (raw.weights, raw.values))
        if has_evidence and (is_sum or (is_mean and (is_nameless or shows_decimals))):
            return at
        if PERHAPS_STATISTIC.fullmatch(labels[at]):
            is_extreme = all(each[at] in (min(each[:at]), max(each[:at])) for each in columns)
            if is_extreme or raw.weights[at] == raw.values[at] == (at, 0):
                return at
    return None


def _may_sum_up(figure: Amount, column: list[Amount], copies: list[int]) -> bool:
    """Tell whether a figure is near the total, the mean or the median of a column."""
    (shown, *numbers), places = in_common_unit([figure, *column])
    slack = max(10 ** (places - figure.places) / 2, shown / 100)
    total = sum(numbers)
    median = (median_low(numbers) + median_high(numbers)) / 2
    summaries = total, sum(map(mul, numbers, copies or [1] * len(numbers))), total / len(numbers)
    return any(abs(shown - each) <= slack for each in (*summaries, median))


def _scaled(amounts: list[Amount]) -> list[int]:
    return in_common_unit(amounts)[0]


def _is_mean(amounts: list[Amount], at: int) -> bool:
    """Tell whether an amount is the mean of those before it, to the places that it shows."""
    *above, mean = _scaled(amounts[: at + 1])
    last_place = mean // max(1, amounts[at].units) if amounts[at].places else 0
    return 2 * abs(sum(above) - at * mean) <= at * last_place
