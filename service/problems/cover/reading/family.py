"""A family of sets, which a matrix or a JSON file comes down to, and its text in Knuth's format."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from ....algorithms.exact_cover.dlx_file import MOST_MEGABYTES
from ....algorithms.exact_cover.lines import NAMES_MARK
from ....errors import InputError
from ....inputs.files import MEGABYTE, quoted

NOT_IN_A_NAME = re.compile(r"[\s:|]")


@dataclass
class Family:
    items: list[str]
    sets: list[list[int]]
    """The members of each set, as indices of `items`."""
    names: list[str] | None = None
    """The names of the sets, if the file gives any."""
    secondary: int = 0
    """The number of items, at the end of `items`, that may stay uncovered."""
    notes: list[str] = field(default_factory=list)

    def transposed(self) -> "Family":
        """Make an item of each set, and a set of each item."""
        if self.secondary:
            raise InputError("--rows items does not go with secondary items")
        sets: list[list[int]] = [[] for _ in self.items]
        for at, members in enumerate(self.sets):
            for member in members:
                sets[member].append(at)
        items = self.names or numbered("r", len(self.sets))
        return replace(self, items=items, sets=sets, names=self.items)

    def as_dlx(self) -> str:
        """Write the sets in their order, so that each one's place is its option's number."""
        words = _words(self.items)
        if not (primaries := len(words) - self.secondary) or not self.sets:
            raise InputError("it has no items to cover" if self.sets else "it has no options")
        sizes = [len(word.encode()) + 1 for word in words]
        if sum(sum(map(sizes.__getitem__, each)) for each in self.sets) > MOST_MEGABYTES * MEGABYTE:
            raise InputError(f"its options, in words, are over the limit of {MOST_MEGABYTES} MB")
        # A blank line would have no number, so an empty set gets a secondary item to hold.
        filler = "(empty)"
        while filler in words:
            filler += "_"
        items = [*words[:primaries], "|", *words[primaries:]]
        if not all(self.sets):
            items.append(filler)
        lines = [" ".join(items)]
        lines += (" ".join(map(words.__getitem__, each)) or filler for each in self.sets)
        if self.names:
            lines.insert(0, NAMES_MARK + "\t".join(" ".join(name.split()) for name in self.names))
        return "\n".join(lines)


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def first_repeat(names: Iterable[str]) -> str | None:
    seen = set()
    for name in names:
        if name in seen:
            return name
        seen.add(name)
    return None


def _words(names: Sequence[str]) -> list[str]:
    written: dict[str, str] = {}
    for name in names:
        word = NOT_IN_A_NAME.sub("_", name) or "_"
        if written.get(word) == name:
            raise InputError(f"item {quoted(name)} is named twice")
        if word in written:
            both = f"{quoted(written[word])} and {quoted(name)}"
            raise InputError(f"the items {both} would both be written {quoted(word)}: rename one")
        written[word] = name
    return list(written)
