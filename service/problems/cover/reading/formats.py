"""Which format a file is in, and the file in Knuth's format.

Every reading that the file's first lines allow is tried. If two fit, the user is asked.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ....algorithms.exact_cover.dlx_file import DlxFile
from ....algorithms.exact_cover.lines import MOST_LINES, Lines, first_lines
from ....algorithms.exact_cover.reader import LineError, read_matrix
from ....contract.input_file import FileContent
from ....errors import InputError
from ....inputs.files import skipped_note
from ..options import CoverOptions
from . import json_file, lookalikes, text_table
from .family import Family

Reader = Callable[[str, CoverOptions], Family]


class Reading(NamedTuple):
    content: FileContent
    summary: list[str]
    skipped: list[str]


class FaultyLineError(InputError):
    """A fault in Knuth's format. Its message begins with the line."""


def read(options: CoverOptions) -> Reading:
    text = options.file.text
    if text.count("\n") > MOST_LINES:
        raise InputError(f"it is over the limit of {MOST_LINES:,} lines")
    if not text or text.isspace():
        raise InputError("it names no items: it is blank")
    if options.format == "dlx":
        return _as_dlx(options)
    other = _other_reader(text, options)
    if not other:
        return _as_dlx(options)
    if options.format or options.rows or options.header or options.row_names:
        return _converted(other(text, options), options)
    if not (items := _items_if_dlx(text)):
        if cause := lookalikes.dimacs(text):
            raise InputError(cause)
        return _converted(other(text, options), options)
    try:
        reading = _as_dlx(options)
    except InputError:
        if items > 1 and not _fits(other, options):
            raise
        return _converted(other(text, options), options)
    if options.file.name.lower().endswith(".dlx") or not _fits(other, options):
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


def _fits(reader: Reader, options: CoverOptions) -> bool:
    """Whether it reads the file, if need be once told that no row or column holds names."""
    for header in (None, "no"):
        with suppress(InputError):
            told = {"header": header, "row_names": header}
            reader(options.file.text, options.model_copy(update=told))
            return True
    return False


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
        if cause := lookalikes.dimacs(dlx.text):
            raise InputError(cause) from None
        cause = lookalikes.other_format(head) if error.number <= 1 else None
        raise _at(head, 0, cause) if cause else _at(lines, error.number, error) from None
    if not options.format and (cause := lookalikes.doubt(dlx)):
        raise _at(head, 0, f"{cause}. If it is meant as it stands, add --format dlx")
    skipped = skipped_note(dlx.lines.places[dropped].tolist(), "having no primary item")
    return Reading(options.file.content, [dlx.summary()], skipped)


def _at(lines: Lines, number: int, cause: object) -> FaultyLineError:
    return FaultyLineError(f"line {lines.places[number]}: {cause}")


def _converted(family: Family, options: CoverOptions) -> Reading:
    how, *skipped = family.notes
    if options.rows == "items":
        family = family.transposed()
    try:
        content = FileContent.of(family.as_dlx().encode())
    except UnicodeEncodeError:
        raise InputError("a name has half of a Unicode character, such as \\ud800") from None
    if dropped := DlxFile.of(content).dropped():
        note = skipped_note(dropped, "having no primary item")[0]
        skipped.append(note.replace(": line", ": option"))
    primaries = len(family.items) - family.secondary
    items = f"Items: {primaries:,} primary and {family.secondary:,} secondary."
    return Reading(
        content, [how, f"{items} Options: {len(family.sets) - len(dropped):,}."], skipped
    )
