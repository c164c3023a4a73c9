"""The class that users subclass for a program that counts in parts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from ...contract.problem import Options


class SplitCommand(ABC):
    """A search by an outside program. A subclass gives a `name`, `options`, `parts` and `argv`.

    It may add any of these:

        solution(options, line)       the solution on a line of output, or None
        is_valid(options, solution)   a checker, for `verify`
        picture(options, solution)    rows of text, or a `Board`
    """

    name: ClassVar[str]
    options: ClassVar[type[Options]] = Options
    version: ClassVar[int] = 1
    count: ClassVar[Any] = "last"
    """Where a part's count is: "last", "lines", "solutions", a regular expression with one group,
    or a method `count(options, lines)`."""
    timeout: ClassVar[Any] = None
    """The most seconds that a part may take, or a method that gives them for the options."""

    @abstractmethod
    def parts(self, options: Any) -> int | Sequence[str]:
        """Return the number of parts, or a text for each."""

    @abstractmethod
    def argv(self, options: Any, part: Any, parts: int) -> Sequence[Any]:
        """Return the words that run one part: a number from 0, or one of the texts."""
