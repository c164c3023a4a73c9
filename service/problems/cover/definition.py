"""The `cover` problem: an exact cover from a file."""

import logging
import re

from ...algorithms.exact_cover.lines import first_lines
from ...algorithms.exact_cover.search import CoverSearch
from ...contract.input_file import FileContent
from ...contract.problem import Params, ParsedInput
from ...errors import InputError
from .options import CoverOptions, LargeFile
from .reading import formats

log = logging.getLogger("vuelta")


class Cover(CoverSearch):
    """Exact cover: tilings, packings, designs and timetables, from a file of items and options.

    A solution is a set of options that covers each item once. In Knuth's format the first line
    names the items, and each later line is an option; it also has secondary items, colours and
    multiplicities. In a matrix of 0s and 1s each row is an option, and in JSON each set is.

    Examples:
      vuelta run cover pentominoes.dlx
      vuelta run cover timetable.csv --find first
      vuelta run cover sets.json --find all
    """

    name = "cover"
    options = CoverOptions
    arguments = ("file",)

    def read(self, options: CoverOptions) -> ParsedInput:
        path = options.file.path
        try:
            content, summary, skipped = formats.read(options)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        for note in skipped:
            log.warning("%s: %s", path, note)
        # The job stores Knuth's format in place of the file's own, so its meaning never depends on
        # how a later release reads a matrix or JSON.
        options.file = LargeFile(path, content)
        params = options.model_dump(mode="json", exclude_none=True)
        return ParsedInput(params, notes=[*summary, *skipped])

    def condition_of_move(self, params: Params, label: str) -> str | None:
        """Name the move's option, unless a multiplicity lets later moves choose that too."""
        number = label.partition(":")[0]
        items = first_lines(self.option_file(params).text, 1).items
        return f"option={number}" if number.isdecimal() and not re.search(r"\S\|", items) else None

    def option_file(self, params: Params) -> FileContent:
        return FileContent.find(params["file"])
