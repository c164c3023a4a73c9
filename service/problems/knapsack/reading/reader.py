"""Defines the options of `knapsack`, and turns them and a file into stored instances.

Options override what a file says. Notes tell the user how the input was understood. A file's layout
is recognised here, and docs/reference/problems/knapsack.md shows each.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field, field_validator

from ....contract.problem import Instance, Options, Params, ParsedInput
from ....errors import InputError
from ....inputs.files import quoted, read_text
from ....inputs.json_text import without_wrapping
from ....inputs.rows import require_few_lines, skipped_note, split_cells
from ..items import ANY_NUMBER
from . import capacity, json_layouts, published, spreadsheet
from .numbers import DOUBTFUL, Cells, doubtful_mark, read_column, read_number, split_number
from .raw_instance import (
    NUMBER,
    FileOptions,
    RawInstance,
    Reading,
    amount,
    copies_of,
    few_instances,
    to_items,
)
from .units import is_unit, unit_of_heading

MOST_MEGABYTES = 50
ROLES = "weight", "value", "copies", "name"
MARKS = {"point": ".", "comma": ","}
COMMA_IN_NUMBER = re.compile(r"[0-9],0[0-9]{2}\b|[0-9],[0-9]{3}, |, [0-9]{1,3},[0-9]{3}\b")
"""The signs that a comma in a list separates thousands, as in `1,000,950` or `1,200, 950`."""
INVISIBLE = "\ufeff\u200b\x1a"
"""Byte order marks, zero-width spaces and the end-of-file mark of DOS."""
UNIT_REMARK = re.compile(
    r"\b(weights?|masse?s?|sizes?|capacity) (?:are |is )?(?:given )?in ([^\s,;.)]{1,20})",
    re.IGNORECASE,
)
"""A title or comment such as `All weights in grams`."""
REMARKED_CHARACTERS = 2000


class KnapsackOptions(Options):
    file: str | None = Field(None, description="A file of items or of instances; - for stdin.")
    capacity: str | None = Field(
        None, description="The most that the items may weigh together: 12.5, or with a unit, 3kg."
    )
    weights: str | None = Field(None, description="The weight of each item: 4,3,5,2.")
    values: str | None = Field(None, description="The value of each item: 10,40,30,20.")
    copies: str | None = Field(
        None,
        description="How many there are of each item: 1, K or unlimited, or a list."
        " By default 1, or unlimited for a .ukp file.",
    )
    names: str | None = Field(None, description="The name of each item: tent,stove,rope,map.")
    columns: str | None = Field(
        None,
        description="The order of a file's columns, if it has no header: value,weight or"
        " weight,value, perhaps with name, copies or - among them.",
    )
    weight_column: str | None = Field(None, description="The heading of the weights.")
    value_column: str | None = Field(None, description="The heading of the values.")
    copies_column: str | None = Field(None, description="The heading of the numbers of copies.")
    name_column: str | None = Field(None, description="The heading of the names.")
    first_line: Literal["size", "item", "header"] | None = Field(
        None, description="size, item or header: what the first line of numbers is, if in doubt."
    )
    last_row: Literal["item", "totals"] | None = Field(
        None, description="item or totals: what a table's last row is, if it may be either."
    )
    decimal_mark: Literal["point", "comma"] | None = Field(
        None, description="point or comma: the decimal mark, if 1.200 or 1,200 may be thousands."
    )

    @field_validator("*", mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> str | None:
        """Turn a value from Python, such as a list, into the text that the command line gives."""
        if isinstance(given, os.PathLike):
            return os.fsdecode(given)
        if given is None or isinstance(given, str):
            return given
        return ",".join(map(_cell, given)) if isinstance(given, Iterable) else str(given)


def _cell(part: object) -> str:
    """Write one element of a list, quoted as in CSV if it needs to be."""
    text = str(part)
    return '"{}"'.format(text.replace('"', '""')) if {",", '"'} & set(text) else text


def read(options: KnapsackOptions) -> ParsedInput:
    params = options.model_dump(exclude_none=True)
    stated = _from_options(options)
    if options.file is None:
        if not (stated.weights and stated.values):
            raise InputError("give a file, or --capacity, --weights and --values")
        for name in params:
            if "column" in name or name.endswith(("_line", "_row")):
                raise InputError(f"--{name.replace('_', '-')} is for a file, and no file is given")
        return _parsed(params, [RawInstance()], stated, options)
    if options.weights is not None or options.values is not None:
        raise InputError("give either a file or --weights and --values, not both")
    layout = _file_options(options, stated)
    text = read_text(options.file, MOST_MEGABYTES)
    try:
        raws, of_file = _read_file(text, layout)
        parsed = _parsed(params, raws, stated, options)
        parsed.notes += of_file
        return parsed
    except InputError as error:
        source = "standard input" if options.file == "-" else options.file
        raise InputError(f"{source}: {error}") from None


def _read_file(text: str, options: FileOptions) -> Reading:
    for character in INVISIBLE:
        text = text.replace(character, "")
    bare, wrapping = without_wrapping(text)
    if json_layouts.is_json(bare):
        return few_instances(json_layouts.read(bare, options)), skipped_note(wrapping, "comments")
    require_few_lines(text)
    raws, notes = _read_rows(text, options)
    for what, word in UNIT_REMARK.findall(text[:REMARKED_CHARACTERS]):
        if is_unit(word):
            for raw in raws:
                raw.assume_unit(what.lower(), unit_of_heading(word))
    return raws, notes


def _read_rows(text: str, options: FileOptions) -> Reading:
    """Try the layouts that are not JSON, from the one that is most surely recognised."""
    if json_layouts.NUMPY.match(text):
        text = re.sub(r"[][]", " ", text)
    top = published.NumberFile(text, most_rows=published.PREAMBLE)
    if top.is_ukp():
        return published.read_with_keywords(text, options, is_ukp=True)
    if sheet := spreadsheet.read(text, options):
        if options.columns:
            raise InputError("its header names the columns: leave out --columns")
        return [sheet], []
    if top.is_batch():
        return published.read_with_keywords(text, options, is_ukp=False)
    return [published.read_plain(text, top, options)], []


def _file_options(options: KnapsackOptions, stated: RawInstance) -> FileOptions:
    columns = options.columns.lower().replace(" ", "").split(",") if options.columns else None
    roles = [each for each in columns or () if each != "-"]
    if columns and not (
        {"weight", "value"} <= set(roles) <= set(ROLES) and len(set(roles)) == len(roles)
    ):
        raise InputError(
            "--columns is value,weight or weight,value, perhaps with name, copies or - among them:"
            f" not {quoted(str(options.columns))}"
        )
    named = {role: heading for role in ROLES if (heading := getattr(options, f"{role}_column"))}
    return FileOptions(
        columns,
        named,
        stated.capacity,
        bool(stated.copies),
        options.first_line,
        options.last_row,
        MARKS.get(options.decimal_mark or ""),
    )


def _from_options(options: KnapsackOptions) -> RawInstance:
    """Return what the options say about the items."""
    mark = MARKS[options.decimal_mark or "point"]
    stated = RawInstance(
        copies=[copies_of(text, "--copies") for text in _split_list(options.copies)],
        names=split_cells(" ".join((options.names or "").split()), ","),
    )
    if options.capacity is not None:
        text = _typed(options.capacity.strip(), "the capacity", options)
        stated.capacity, stated.capacity_unit = read_number(text, mark, "the capacity")
    stated.weights, stated.weight_unit = read_column("weight", _list("weight", options), None, mark)
    stated.values, _ = read_column("value", _list("value", options), None, mark)
    return stated


def _typed(text: str, what: str, options: KnapsackOptions) -> str:
    """Return a number of an option. Without --decimal-mark, refuse one that has a separator."""
    number = split_number(text)
    if not options.decimal_mark and number and not NUMBER.fullmatch(number.digits):
        if DOUBTFUL.fullmatch(number.digits):
            raise doubtful_mark(number.digits, what)
        amount(number.digits, what)
    return text


def _list(role: str, options: KnapsackOptions) -> Cells:
    text = getattr(options, f"{role}s")
    if found := COMMA_IN_NUMBER.search(text or ""):
        raise InputError(
            f"--{role}s: a comma in {quoted(found[0])} seems to separate thousands: leave those out"
        )
    cells = [_typed(cell, f"the {role}", options) for cell in _split_list(text)]
    pointed = [cell for cell in cells if "." in cell]
    if not options.decimal_mark and pointed and all(map(_may_be_thousands, pointed)):
        raise doubtful_mark(_digits(pointed[0]), f"--{role}s")
    return [("", cell) for cell in cells]


def _may_be_thousands(text: str) -> bool:
    """Tell whether a number is like 1.200. Neither floats nor people end a decimal with a 0."""
    digits = _digits(text)
    return bool(DOUBTFUL.fullmatch(digits)) and digits.endswith("0")


def _digits(text: str) -> str:
    number = split_number(text.strip())
    return number.digits if number else ""


def _refuse_doubtful_capacity(raw: RawInstance, options: KnapsackOptions) -> None:
    """Refuse --capacity 2.000 beside whole weights or decimal commas: it may mean 2000."""
    text = options.capacity or ""
    if options.decimal_mark or not DOUBTFUL.fullmatch(_digits(text)):
        return
    are_whole = not any(weight.places for weight in raw.weights)
    if raw.mark == "," or (are_whole and _may_be_thousands(text)):
        raise InputError(
            f"the point in --capacity {text} may separate thousands: write it without a point, or"
            " with another number of decimal places"
        )


def _split_list(text: str | None) -> list[str]:
    if text is None:
        return []
    return [part.strip() for part in text.split(",")] if "," in text else text.split()


def _parsed(
    params: Params, raws: list[RawInstance], stated: RawInstance, options: KnapsackOptions
) -> ParsedInput:
    """Make the stored instances. In a batch, an invalid one is kept with its error."""
    instances: list[Instance] = []
    notes: dict[str, None] = {}
    roundings: dict[int, dict[str, int]] = {}
    for number, raw in enumerate(raws, 1):
        try:
            whole = _with_options(raw, stated, options)
            items, rounded = to_items(whole)
        except InputError as error:
            instances.append(Instance("", raw.line, raw.title, str(error)))
            continue
        instances.append(Instance(items.text(), raw.line, raw.title))
        notes |= dict.fromkeys(whole.notes)
        if rounded:
            roundings[number] = rounded
    if all(each.error for each in instances):
        others = ". No later instance is valid either" if instances[1:] else ""
        raise InputError(f"{instances[0].error}{others}")
    return ParsedInput(params, instances, list(notes), _rounding_clause(roundings, len(instances)))


def _with_options(raw: RawInstance, stated: RawInstance, options: KnapsackOptions) -> RawInstance:
    if raw.error:
        raise InputError(raw.error)
    lists = "weights", "weight_unit", "values", "copies", "names"
    given = {key: getattr(stated, key) for key in lists if getattr(stated, key)}
    whole = capacity.with_capacity_of(replace(raw, **given), stated)
    is_unlimited = (options.file or "").lower().endswith(".ukp")
    whole.copies = whole.copies or [ANY_NUMBER if is_unlimited else 1]
    whole.notes = [_copies_note(whole.copies), *whole.notes]
    _refuse_doubtful_capacity(whole, options)
    capacity.convert(whole)
    return whole


def _rounding_clause(roundings: dict[int, dict[str, int]], instances: int) -> str | None:
    """Say what was rounded. `roundings` has the places kept, by the number of the instance."""
    if not roundings:
        return None
    first, rounded = next(iter(roundings.items()))
    clause = " and ".join(
        f"the {what} are rounded to multiples of {10.0**-places:g}"
        for what, places in rounded.items()
    )
    if instances > 1:
        clause += f" in instance {first}"
    if len(roundings) > 1:
        clause += f", and numbers are rounded in {len(roundings) - 1:,} more"
    return clause


def _copies_note(copies: list[int]) -> str:
    if len(set(copies)) > 1:
        return "Each item has its own number of copies."
    spelt = {1: "One copy", ANY_NUMBER: "Unlimited copies"}
    return f"{spelt.get(copies[0], f'{copies[0]} copies')} of each item."
