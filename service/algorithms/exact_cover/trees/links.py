"""Dancing links: Knuth's Algorithm X, with colours and multiplicities.

Each item has a circular list of its entries in live options, and one more list holds the primary
items that are still open. All their links are in the same arrays:

    | a head for each item | the entries | a link for each primary item | the head of those |

An unlinked entry keeps its own links, so it can be put back. A trail records the order for that.
"""

from typing import NamedTuple, Self

import numpy as np

from ....contract.tree import Allowance
from ....kernels.decorators import borrowing, borrowing_kernel, spent
from ..matrix import NO_COLOUR, Integers, Matrix
from .live_options import Words
from .walker import (
    CHOSEN,
    DEGREE,
    ITEM,
    NEXT,
    NO_OPTION,
    OWN_COLUMNS,
    SOLVED,
    STOP,
    Stopped,
    Walk,
    Walker,
    is_full,
    keep_solution,
)

ENTRY = OWN_COLUMNS  # The entry of the child under way.
OPENED = OWN_COLUMNS + 1  # The trail's length before the first child.
RESTART = OWN_COLUMNS + 2  # The trail's length before the next child.
COLUMNS = OWN_COLUMNS + 3

LOOKS_PER_DESCENT = 10**9
"""The most looks at items on the way down a path. Past it, a move compares only the first items."""


class Links(NamedTuple):
    """The linked lists, in the layout that the module's docstring draws."""

    up: Integers
    down: Integers
    head: Integers
    colour: Integers
    option: Integers
    starts: Integers
    """The first entry of each option."""
    size: Integers
    """The length of each list, by its head."""
    allowed: Integers
    """How many more times each primary item may be covered."""
    slack: Integers
    """How many of its allowed covers each primary item can do without."""
    trail: Integers
    """The changes to undo: their number, then each unlinked entry, or ~item for a cover of an
    item."""
    window: int
    """How many open items are compared."""
    skips_forced: bool

    @classmethod
    def of(cls, matrix: Matrix, *, is_textbook: bool) -> Self:
        items, primaries = len(matrix.names), matrix.primaries
        last = items + len(matrix.items) + primaries
        head = np.concatenate([np.arange(items), matrix.items, np.full(primaries + 1, last)])
        # In a stable sort by head, each link is followed by the next in its list.
        ordered, sizes = np.argsort(head, kind="stable"), np.bincount(head)
        ends = np.cumsum(sizes[sizes > 0])
        following = np.roll(ordered, -1)
        following[ends - 1] = ordered[ends - sizes[sizes > 0]]
        up, down = np.empty((2, last + 1), np.int32)
        down[ordered], up[following] = following, ordered
        return cls(
            up,
            down,
            head.astype(np.int32),
            np.pad(matrix.colours, (items, 0)),
            np.pad(matrix.option_of, (items, 0)),
            matrix.starts + np.int32(items),
            (sizes - 1).astype(np.int32),
            matrix.high.copy(),
            matrix.high - matrix.low,
            np.zeros(last + len(matrix.items) + 2, np.int32),
            primaries if is_textbook else max(1, LOOKS_PER_DESCENT // primaries),
            not is_textbook,
        )


class LinksWalker(Walker):
    """The walker of the trees `links-1` and `textbook-1`."""

    def __init__(self, matrix: Matrix, *, is_textbook: bool) -> None:
        super().__init__(matrix, COLUMNS)
        self.walk.frames[0, ITEM], self.walk.frames[0, OPENED] = matrix.degrees.argmin(), -1
        self._links = Links.of(matrix, is_textbook=is_textbook)

    def run_kernel(
        self, level: int, moves: range, allowance: Allowance, room: int, limit: float
    ) -> Stopped:
        bounds = level, moves.start, moves.stop
        return Stopped(*_search(self._links, self.walk, *bounds, allowance, room, limit))


@borrowing_kernel
def _search(
    links: Links,
    walk: Walk,
    top: int,
    first: int,
    stop: int,
    allowance: Allowance,
    room: int,
    limit: float,
) -> tuple[int, int, int, int]:
    """Search below the moves `first` up to `stop` at level `top`. Return a `Stopped` tuple."""
    frames = walk.frames
    if frames[top, OPENED] < 0:
        open_node(links, frames[top])
    if first < frames[top, NEXT]:
        _rewind(frames[top])
    frames[top, STOP] = stop
    level, nodes, total, kept = top, 0, 0, 0
    while True:
        if frames[level, NEXT] == frames[level, STOP]:
            if level == top:
                break
            level -= 1
            continue
        if nodes and (spent(allowance, nodes) or total >= limit or is_full(walk, kept, room)):
            break
        frame, child = frames[level], frames[level + 1]
        child[CHOSEN] = frame[CHOSEN]
        while True:  # It goes round again for a move to be skipped, or a forced one.
            entry = _advance(links, frame)
            if frames[top, NEXT] <= first:
                continue
            choose(links, walk, frame[ITEM], entry, child)
            child[ITEM], child[DEGREE] = _best_item(links)
            if child[DEGREE] > 0:
                open_node(links, child)
            if child[DEGREE] != 1 or not links.skips_forced:
                break
            frame = child
        nodes += 1
        level += child[DEGREE] > 0
        if child[DEGREE] == SOLVED:
            total += 1
            if room:
                keep_solution(walk, kept, child[CHOSEN])
                kept += 1
    return level, nodes, total, kept


@borrowing
def _best_item(links: Links) -> tuple[int, int]:
    """Return the first open item of the lowest degree, and that degree."""
    last = len(links.head) - 1
    best, lowest, link = 0, SOLVED, links.down[last]
    for _ in range(min(links.size[last], links.window)):
        item = link - last + len(links.allowed)
        needed = max(0, links.allowed[item] - links.slack[item])
        degree = max(0, links.size[item] + 1 - needed)
        if lowest == SOLVED or degree < lowest:
            best, lowest = item, degree
            if not degree:
                break
        link = links.down[link]
    return best, lowest


@borrowing
def _takes_one_more(links: Links, item: int) -> bool:
    return bool(links.allowed[item] == 1)


@borrowing
def open_node(links: Links, frame: Words) -> None:
    """Prepare a node for its first move. An item that any move fills is covered once for all."""
    if _takes_one_more(links, frame[ITEM]):
        _cover(links, frame[ITEM])
    frame[OPENED], frame[STOP] = links.trail[0], frame[DEGREE]
    _rewind(frame)


@borrowing
def _rewind(frame: Words) -> None:
    frame[NEXT], frame[ENTRY], frame[RESTART] = 0, frame[ITEM], frame[OPENED]


@borrowing
def _advance(links: Links, frame: Words) -> int:
    """Take back the last child, and return the entry of the next."""
    undo(links, frame[RESTART])
    frame[NEXT] += 1
    entry = frame[ENTRY] = links.down[frame[ENTRY]]
    if entry == frame[ITEM]:
        return NO_OPTION
    if not _takes_one_more(links, frame[ITEM]):  # The later children do without this option too.
        _hide(links, entry)
        _unlink(links, entry)
        frame[RESTART] = links.trail[0]
    return int(entry)


@borrowing
def choose(links: Links, walk: Walk, branch: int, entry: int, child: Words) -> None:
    """Choose an entry's option for the item `branch`, and cover or colour all its items."""
    is_covered = _takes_one_more(links, branch)
    if entry == NO_OPTION:
        if not is_covered:
            _cover(links, branch)
        return
    option = walk.chosen[child[CHOSEN]] = links.option[entry]
    child[CHOSEN] += 1
    for each in range(links.starts[option], links.starts[option + 1]):
        item = links.head[each]
        if links.colour[each] != NO_COLOUR:
            _keep_colour(links, item, links.colour[each])
        elif item < len(links.allowed) and not _takes_one_more(links, item):
            links.allowed[item] -= 1
            _record(links, ~item)
        elif item != branch:
            _cover(links, item)


@borrowing
def _cover(links: Links, item: int) -> None:
    if item < len(links.allowed):
        _unlink(links, len(links.head) - 1 - len(links.allowed) + item)
    entry = links.down[item]
    while entry != item:
        _hide(links, entry)
        entry = links.down[entry]


@borrowing
def _keep_colour(links: Links, item: int, colour: int) -> None:
    entry = links.down[item]
    while entry != item:
        if links.colour[entry] != colour:
            _hide(links, entry)
            _unlink(links, entry)
        entry = links.down[entry]


@borrowing
def _hide(links: Links, entry: int) -> None:
    """Unlink the other entries of this entry's option."""
    option = links.option[entry]
    for each in range(links.starts[option], links.starts[option + 1]):
        if each != entry:
            _unlink(links, each)


@borrowing
def _unlink(links: Links, link: int) -> None:
    above, below = links.up[link], links.down[link]
    links.down[above], links.up[below] = below, above
    links.size[links.head[link]] -= 1
    _record(links, link)


@borrowing
def _record(links: Links, change: int) -> None:
    links.trail[0] += 1
    links.trail[links.trail[0]] = change


@borrowing
def undo(links: Links, length: int) -> None:
    for at in range(links.trail[0], length, -1):
        link = links.trail[at]
        if link < 0:
            links.allowed[~link] += 1
        else:
            links.down[links.up[link]] = links.up[links.down[link]] = link
            links.size[links.head[link]] += 1
    links.trail[0] = length
