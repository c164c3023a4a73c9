"""The text of one problem, and what is worked out from it. Each part is made when it is needed."""

from functools import cached_property
from typing import ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from ...contract.input_file import FileContent
from .checker import Checker
from .lines import Lines, split_lines
from .matrix import Matrix
from .reader import read_matrix
from .trees.ordering import Ordering, order_items

MOST_MEGABYTES = 250


class DlxFile:
    """An exact cover in Knuth's DLX format, with its lines, its matrix and its checker."""

    _known: ClassVar["WeakKeyDictionary[FileContent, DlxFile]"] = WeakKeyDictionary()

    def __init__(self, text: str) -> None:
        self.text = text

    @classmethod
    def of(cls, content: FileContent) -> "DlxFile":
        """Return the file for this content, which is one object while a job holds the text."""
        return cls._known.setdefault(content, cls(content.text))

    @cached_property
    def lines(self) -> Lines:
        return split_lines(self.text)

    @cached_property
    def matrix(self) -> Matrix:
        return read_matrix(self.lines)

    @cached_property
    def ordering(self) -> Ordering:
        return order_items(self.matrix)

    @cached_property
    def checker(self) -> Checker:
        return Checker(self.lines.items, self.lines.options)

    @cached_property
    def item_names(self) -> set[str]:
        return {word.rpartition("|")[2] for word in self.lines.items.split()}

    def dropped(self) -> list[int]:
        """Return the numbers of the options that have no primary item."""
        is_dropped = np.ones(1 + len(self.lines.options), np.bool_)
        is_dropped[self.matrix.numbers] = False
        return list(np.flatnonzero(is_dropped)[1:].tolist())

    def summary(self) -> str:
        matrix = self.matrix
        multiple, secondary = (~matrix.is_plain).sum(), len(matrix.names) - matrix.primaries
        with_multiplicity = f" ({multiple:,} with a multiplicity)" if multiple else ""
        items = f"{matrix.primaries:,} primary{with_multiplicity} and {secondary:,} secondary"
        return f"Items: {items}. Options: {matrix.options:,}."
