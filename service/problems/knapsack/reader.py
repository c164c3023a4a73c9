"""The options of `knapsack`, and how they and a file become stored instances.

Options override what a file says. Notes tell the user how the input was understood.
"""

import csv
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field, field_validator

from ...errors import InputError
from ..contract.problem import Instance, Options, ParsedInput
from ..files import quoted, read_text
from . import layouts
from .items import ANY_NUMBER
from .raw_instance import FileOptions, RawInstance, amount, copies_of, to_items

MOST_MEGABYTES = 50
ROLES = "weight", "value", "copies", "name"


class KnapsackOptions(Options):
    file: str | None = Field(None, description="A file of items or of instances; - for stdin.")
    capacity: str | None = Field(None, description="The most that the items may weigh together.")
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
    """One element of a list, quoted as in CSV if it needs to be."""
    text = str(part)
    return '"{}"'.format(text.replace('"', '""')) if {",", '"'} & set(text) else text


def read(options: KnapsackOptions) -> ParsedInput:
    params = options.model_dump(exclude_none=True)
    stated = _from_options(options)
    if options.file is None:
        if not (stated.weights and stated.values):
            raise InputError("give a file, or --capacity, --weights and --values")
        if for_file := [
            name for name in params if "column" in name or name.endswith(("_line", "_row"))
        ]:
            raise InputError(
                f"--{for_file[0].replace('_', '-')} is for a file, and no file is given"
            )
        instance, notes = _instance(RawInstance(), stated)
        return ParsedInput(params, [instance], notes)
    if options.weights is not None or options.values is not None:
        raise InputError("give either a file or --weights and --values, not both")
    layout = _file_options(options, stated)
    text = read_text(options.file, MOST_MEGABYTES)
    unlimited = options.file.lower().endswith(".ukp")
    try:
        raws, of_file = layouts.read(text, layout)
        instances, notes = _instances(raws, stated, unlimited)
        return ParsedInput(params, instances, notes + of_file)
    except InputError as error:
        source = "standard input" if options.file == "-" else options.file
        raise InputError(f"{source}: {error}") from None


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
        columns, named, stated.capacity, bool(stated.copies), options.first_line, options.last_row
    )


def _from_options(options: KnapsackOptions) -> RawInstance:
    """What the options say about the items. It overrides what a file says."""
    capacity = options.capacity
    return RawInstance(
        capacity=None if capacity is None else amount(capacity.strip(), "the capacity"),
        weights=[amount(text, "the weight") for text in _split_list(options.weights)],
        values=[amount(text, "the value") for text in _split_list(options.values)],
        copies=[copies_of(text, "--copies") for text in _split_list(options.copies)],
        names=_names(options.names),
    )


def _split_list(text: str | None) -> list[str]:
    if text is None:
        return []
    return [part.strip() for part in text.split(",")] if "," in text else text.split()


def _names(text: str | None) -> list[str]:
    try:
        names = next(csv.reader([" ".join((text or "").split())], skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"--names: {error}") from None
    return [name.strip() for name in names]


def _instances(
    raws: Iterable[RawInstance], stated: RawInstance, unlimited: bool
) -> tuple[list[Instance], list[str]]:
    """The instances and notes of a file. In a batch, an invalid instance does not stop the rest."""
    instances: list[Instance] = []
    notes: dict[str, None] = {}
    for raw in raws:
        if unlimited and not raw.copies:
            raw.copies = [ANY_NUMBER]
        try:
            instance, remarks = _instance(raw, stated)
        except InputError as error:
            instance, remarks = Instance("", raw.line, raw.title, str(error)), []
        instances.append(instance)
        notes |= dict.fromkeys(remarks)
    if all(each.error for each in instances):
        others = ". No later instance is valid either" if instances[1:] else ""
        raise InputError(f"{instances[0].error}{others}")
    return instances, list(notes)


def _instance(raw: RawInstance, stated: RawInstance) -> tuple[Instance, list[str]]:
    if raw.error:
        raise InputError(raw.error)
    whole = replace(raw, **{key: given for key, given in vars(stated).items() if given})
    whole.copies = whole.copies or [1]
    whole.notes = [_copies_note(whole.copies), *raw.notes]
    notes = whole.notes
    if raw.capacity and whole.capacity != raw.capacity:
        notes.append("--capacity replaces the capacity in the file.")
    return Instance(to_items(whole).text(), raw.line, raw.title), notes


def _copies_note(copies: list[int]) -> str:
    if len(set(copies)) > 1:
        return "Each item has its own number of copies."
    spelt = {1: "One copy", ANY_NUMBER: "Unlimited copies"}
    return f"{spelt.get(copies[0], f'{copies[0]} copies')} of each item."
