"""Printing records as a table, Markdown, LaTeX, JSON or CSV. Lists of any length are streamed."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import click

from ..compact_json import json_indented, json_line
from ..jobs.records import Record
from ..render import markup, tables, text
from ..render.csv_lines import csv_lines
from ..render.text import printable

FOR_PEOPLE = "table", "markdown", "latex"
ROWS_MEASURED = 500
"""The first rows set the widths of a table's columns."""
WIDEST_LIST = 48
LINES_PER_WRITE = 50
FIGURE = re.compile(r"–?|-?∞|-?[0-9][0-9,.e+-]*( [kMG]?B)?")


def say(line: str = "") -> None:
    print(printable(line))


def warn(line: str = "") -> None:
    click.echo(printable(line), err=True)


def confirm(question: str) -> bool:
    """Ask on standard error. Ctrl-C and the end of the input both mean no."""
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        return False


def print_json(value: Any) -> None:
    print(json_indented(value))


def print_lines(lines: Iterator[str]) -> None:
    """Write lines in batches. `writelines` takes 1.8 times as long, or 15 times if unbuffered."""
    while chunk := "".join(islice(lines, LINES_PER_WRITE)):
        sys.stdout.write(chunk)


def print_records(records: Iterable[Record], format: str, columns: Sequence[str] = ()) -> None:
    """Print records in any of the formats. `columns` head a CSV file that has no records."""
    if format in FOR_PEOPLE:
        _print_table(iter(records), format)
    elif format == "csv":
        print_lines(csv_lines(records, columns))
    elif format == "jsonl":
        print_lines(json_line(record) + "\n" for record in records)
    else:
        separator = "[\n"
        for record in records:
            sys.stdout.write(separator + json_line(record))
            separator = ",\n"
        print("[]" if separator == "[\n" else "\n]")


def print_shared_settings(settings: str, format: str) -> None:
    """Print below a Markdown or LaTeX table what all its rows share, since it will stand alone."""
    if settings and format in ("markdown", "latex"):
        print()
        print(markup.paragraph(printable(f"Shared settings: {settings}"), format))


def _print_table(records: Iterator[Record], format: str) -> None:
    """Stream a table. Rich's `Table` would hold every row, and takes 25 times as long."""
    from rich.cells import cell_len

    measured = list(islice(records, ROWS_MEASURED))
    if not measured:
        return
    is_complete = len(measured) < ROWS_MEASURED
    columns = tables.filled_columns(measured) if is_complete else list(measured[0])
    numeric = [all(FIGURE.fullmatch(_cell(row[key])) for row in measured) for key in columns]
    rows = ([_cell(record[key]) for key in columns] for record in chain(measured, records))
    header = list(map(printable, columns))
    if format != "table":
        lay_out = markup.markdown if format == "markdown" else markup.latex
        print_lines(line + "\n" for line in lay_out(header, numeric, rows))
        return
    widths = [
        max(cell_len(title), *(cell_len(_cell(row[key])) for row in measured))
        for key, title in zip(columns, header, strict=True)
    ]
    for cells in chain([header, ["─" * width for width in widths]], rows):
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True))
        padded = zip(cells, gaps, numeric, strict=True)
        print(
            "  ".join(gap + cell if right else cell + gap for cell, gap, right in padded).rstrip()
        )


def _cell(value: Any) -> str:
    if isinstance(value, list | dict):
        return text.shorten(printable(text.cell(value)), WIDEST_LIST)
    return str(value) if type(value) is int else printable(text.number(value))


def print_as_they_come(records: Iterable[Record], format: str) -> None:
    """Print and flush a line of CSV, or else of JSON, for each record of an endless stream."""
    as_json = (json_line(record) + "\n" for record in records)
    for line in csv_lines(records) if format == "csv" else as_json:
        print(line, end="", flush=True)
