"""Decides which format a file is in, and converts it to Knuth's format.

Every reading that the file's first lines allow is tried. If two fit, the user is asked. Formats
that only resemble Knuth's are recognised too, so that a refusal can name its true cause.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ....algorithms.exact_cover.dlx_file import DlxFile
from ....algorithms.exact_cover.lines import MOST_LINES, Lines, first_lines
from ....algorithms.exact_cover.reader import OTHER_COMMENTS, LineError, read_matrix
from ....contract.input_file import FileContent
from ....errors import InputError
from ....inputs.files import quoted
from ....inputs.rows import require_few_lines, skipped_note
from ..options import CoverOptions
from . import json_file, text_table
from .bit_table import can_read
from .family import Family

Reader = Callable[[str, CoverOptions], Family]
SIZES = re.compile(r"\s*[0-9]+([\s,;]+[0-9]+){0,2}\s*")
DIMACS = re.compile(r"\s*+(?:c\b.*\s++){0,1000}+p +[a-z]+( +[0-9]+){1,3} *\n")
LABEL = re.compile(r"(items|primary|secondary|universe|columns|elements)[:=]?", re.IGNORECASE)
PUNCTUATION = re.compile(r"[\W_]+")
KNUTHS = "name the items on the first line, and give an option on each later line"


class Reading(NamedTuple):
    content: FileContent
    summary: list[str]
    skipped: list[str]


def read(options: CoverOptions) -> Reading:
    text = options.file.text
    require_few_lines(text, MOST_LINES)
    if not text or text.isspace():
        raise InputError("it names no items: it is blank")
    if options.format == "dlx":
        return _as_dlx(options)
    if not (other := _other_reader(text, options)):
        return _as_dlx(options)
    if options.format or options.rows or options.header or options.row_names:
        return _converted(other(text, options), options)
    if not (items := _items_if_dlx(text)):
        if cause := _dimacs_cause(text):
            raise InputError(cause)
        return _converted(other(text, options), options)
    try:
        reading = _as_dlx(options)
    except InputError:
        if items > 1 and not can_read(partial(other, text), options):
            raise
        return _converted(other(text, options), options)
    if options.file.name.lower().endswith(".dlx") or not can_read(partial(other, text), options):
        return reading
    others = "--format sets or --format matrix" if other is json_file.read else "--format matrix"
    raise InputError(
        "its first line may name the items, as in Knuth's format, or be an option itself:"
        f" say which with --format dlx, or {others}"
    )


def _other_reader(text: str, options: CoverOptions) -> Reader | None:
    if json_file.is_json(text):
        return json_file.read
    if options.format == "sets":
        raise InputError("--format sets is for JSON, such as [[1, 2], [3]], and this is not JSON")
    if options.format or options.header or options.row_names or text_table.separator_of(text):
        return text_table.read
    return None


def _items_if_dlx(text: str) -> int:
    """Count the items, if the first two lines can be read in Knuth's format. Otherwise give 0."""
    try:
        head = first_lines(text, 2)
        return len(read_matrix(head).names) if head.options else 0
    except InputError:
        return 0


def _as_dlx(options: CoverOptions) -> Reading:
    if options.rows or options.header or options.row_names:
        raise InputError("--rows, --header and --row-names are for a matrix, and this is not one")
    dlx, head = DlxFile.of(options.file.content), first_lines(options.file.text, 3)
    lines = head
    try:
        read_matrix(head)  # Most files of another kind are refused here, without reading on.
        lines = dlx.lines
        dropped = dlx.dropped()
    except LineError as error:
        if cause := _dimacs_cause(dlx.text):
            raise InputError(cause) from None
        cause = _other_format_cause(head) if error.number <= 1 else None
        raise _at(head, 0, cause) if cause else _at(lines, error.number, error) from None
    if not options.format and (cause := _doubt(dlx)):
        raise _at(head, 0, f"{cause}. If it is meant as it stands, add --format dlx")
    skipped = skipped_note(dlx.lines.places[dropped].tolist(), "having no primary item")
    return Reading(options.file.content, [dlx.summary()], skipped)


def _at(lines: Lines, number: int, cause: object) -> InputError:
    return InputError(f"line {lines.places[number]}: {cause}")


def _converted(family: Family, options: CoverOptions) -> Reading:
    how, *skipped = family.notes
    if options.rows == "items":
        family = family.transposed()
    try:
        content = FileContent.of(family.as_dlx().encode())
    except UnicodeEncodeError:
        raise InputError("a name has half of a Unicode character, such as \\ud800") from None
    dropped = DlxFile.of(content).dropped()
    skipped += skipped_note(dropped, "having no primary item", noun="option")
    primaries = len(family.items) - family.secondary
    items = f"Items: {primaries:,} primary and {family.secondary:,} secondary."
    return Reading(
        content, [how, f"{items} Options: {len(family.sets) - len(dropped):,}."], skipped
    )


def _dimacs_cause(text: str) -> str | None:
    if not DIMACS.match(text):
        return None
    return (
        "a line such as 'p xc 4 0' begins a DIMACS format, which is not read. Leave out the 0 that"
        f" ends each option, {KNUTHS}"
    )


def _other_format_cause(head: Lines) -> str | None:
    """Say what the file is, if its first line was not meant to name the items."""
    first = head.items.strip()[:1000]
    if first.startswith(OTHER_COMMENTS):
        return f"{quoted(first)} looks like a comment. A comment must begin with |"
    if re.match(r"<\s|<[^<>]*>\s*(\[|$)", first):
        return (
            "items between < and > are miniexact's format, which is not read. Remove the brackets"
            " and each option's semicolon, and put | before any secondary items"
        )
    if SIZES.fullmatch(first) and len(head.options) > 1 and _are_sizes(first, *head.options[:2]):
        return f"{quoted(first)} looks like a line of sizes, which is not read: {KNUTHS}"
    if LABEL.fullmatch(label := first.split()[0]):
        return f"{quoted(label)} looks like a label: with no labels, {KNUTHS}"
    return None


def _are_sizes(first: str, second: str, third: str) -> bool:
    """Tell whether the second line could name the items, or the first could not."""
    sizes, items = re.findall("[0-9]+", first), second[:100_000].split()
    could_be_items = str(len(items)) in sizes and set(third[:100_000].split()) <= set(items)
    return could_be_items or len(set(sizes)) < len(sizes)


def _doubt(dlx: DlxFile) -> str | None:
    """Say why a well-formed file that has no solution was probably not meant as Knuth's format."""
    matrix = dlx.matrix
    if not matrix.why_impossible():
        return None
    if cause := _dimacs_cause(dlx.text):
        return cause
    if not dlx.lines.options:
        return f"{quoted(dlx.lines.items.strip())} is its only line, so it has no options: {KNUTHS}"
    for item in np.flatnonzero(matrix.degrees == 0):
        name = matrix.names[item]
        if name.startswith(OTHER_COMMENTS):
            return f"{quoted(name)} looks like a comment, which needs | and a line of its own"
        if PUNCTUATION.fullmatch(name) or LABEL.fullmatch(name) or name[-1] in ",;":
            return _other_format_cause(dlx.lines) or (
                f"{quoted(name)} is in no option, and does not look like an item: the line has"
                " just their names, parted by spaces"
            )
    return None
