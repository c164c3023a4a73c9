"""The class that users subclass for an exact cover. `adapter.py` presents it to the engine."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from typing import Any, ClassVar

from ...contract.problem import Options


class ExactCover(ABC):
    """An exact cover. A subclass gives a `name`, `options`, `items` and `cover_options`.

    An item is text, a number, or a tuple of those. A subclass may add any of these, in which a
    solution is a list of options as `cover_options` gave them:

        images(options, solution)    gives `distinct`
        picture(options, solution)   rows of text, or a `Board`
    """

    name: ClassVar[str]
    options: ClassVar[type[Options]] = Options

    @abstractmethod
    def items(self, options: Any) -> Iterable[Hashable]:
        """Return the primary items. A dictionary says how often to cover each: 2, or (2, 3)."""

    def secondary_items(self, options: Any) -> Iterable[Hashable]:
        """Return the items that may stay uncovered."""
        return ()

    @abstractmethod
    def cover_options(self, options: Any) -> Iterable[Iterable[Hashable]]:
        """Return the options, each a collection of items or a dictionary from item to colour."""
