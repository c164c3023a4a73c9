"""The class that users subclass for an exact cover. `cover_search.py` presents it to the engine."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from typing import Any, ClassVar

from ...contract.problem import Options


class ExactCover(ABC):
    """Subclasses give a `name`, `options`, `items` and `cover_options`.

    An item is text, a number, or a tuple of those. They may add any of these, in which a solution
    is a list of options as `cover_options` gave them:

        images(options, solution)    gives `distinct`
        picture(options, solution)   rows of text, or a `Board`
    """

    name: ClassVar[str]
    options: ClassVar[type[Options]] = Options

    @abstractmethod
    def items(self, options: Any) -> Iterable[Hashable]:
        """The primary items. A dictionary says how often to cover each: 2, or a range as (2, 3)."""

    def secondary_items(self, options: Any) -> Iterable[Hashable]:
        """Those that may stay uncovered."""
        return ()

    @abstractmethod
    def cover_options(self, options: Any) -> Iterable[Iterable[Hashable]]:
        """Each is a collection of items, or a dictionary from each item to its colour or None."""
