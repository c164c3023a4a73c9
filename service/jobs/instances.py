"""Reading a job's instances a page at a time, since a batch may have millions."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..contract.problem import Instance

FetchPage = Callable[[int], Sequence["Instance"]]
"""A function that gives some instances, starting with the one of this number."""


class InstanceCache:
    """A job's instances, or an experiment's configurations, by their numbers from 1."""

    def __init__(self, fetch_page: FetchPage) -> None:
        self._fetch_page = fetch_page
        self._first = 0
        self._page: Sequence[Instance] = ()

    def starting_at(self, number: int, most: int) -> Sequence["Instance"]:
        """Return the instance of this number and some that follow, at most so many in all."""
        if not 0 <= number - self._first < len(self._page):
            self._first, self._page = number, self._fetch_page(number)
        return self._page[number - self._first : number - self._first + most]

    def __getitem__(self, number: int) -> "Instance":
        return self.starting_at(number, 1)[0]
