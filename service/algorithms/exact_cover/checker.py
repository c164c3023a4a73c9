"""Checks a solution against the words of the file. It shares no code with any search."""

from collections import Counter, defaultdict
from itertools import pairwise


class Checker:
    def __init__(self, items: str, options: list[str]) -> None:
        self._options = options
        self.bounds: dict[str, tuple[int, int]] = {}
        """The least and the most times that each primary item is to be covered."""
        for word in items.split():
            if word == "|":
                break
            times, _, name = word.rpartition("|")
            ends = [int(each or 1) for each in times.split(":")]
            self.bounds[name] = ends[0], ends[-1]

    def fault(self, solution: list[int]) -> str | None:
        """Say what is wrong with a solution, or return None."""
        if any(left >= right for left, right in pairwise([0, *solution, len(self._options) + 1])):
            return f"it is not ascending numbers from 1 to {len(self._options)}"
        covers, colours = Counter[str](), defaultdict[str, list[str]](list)
        for number in solution:
            words = self._options[number - 1].split()
            if not any(word in self.bounds for word in words):
                return f"option {number} has no primary item"
            for name, _, colour in (word.partition(":") for word in words):
                if name in self.bounds:
                    covers[name] += 1
                else:
                    colours[name].append(colour)
        for name, (low, high) in self.bounds.items():
            if not low <= covers[name] <= high:
                return f"item {name} is covered {covers[name]} times"
        for name, used in colours.items():
            if len(used) > 1 and ("" in used or len(set(used)) > 1):
                return f"its options disagree about item {name}"
        return None
