"""Drawing solutions' pictures with Matplotlib: boards, knapsacks, listings and animated tours."""

import io
import math
from collections.abc import Sequence
from itertools import cycle
from textwrap import wrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from ..contract.pictures import QUEEN, Board, Listing, Picture, Sack
from ..errors import InputError
from .figures import COLOURS, render, styled
from .text import printable, shorten

LIGHT, DARK, GIVEN, INK, ROUTE = "#f3e7cf", "#c9a77c", "#cfe0f2", "#1d2330", "#17629b"
PIECES = (
    "#8ecae6", "#ffb570", "#95d5a0", "#f6b1cf", "#ffe08a", "#b8b0f0",
    "#f59a8f", "#b9f0dc", "#d4b590", "#a9c4c9", "#d3de8a", "#dcaef0",
)  # fmt: skip
"""The colours of pieces, light enough for dark text. Outlines tell repeated ones apart."""
MOST_LABELLED_ROUTE = 16
MOST_LABELLED = 40
"""On a board with a longer side, numbers are too small to read, and pieces become dots."""
MOST_ITEMS = 20
MOST_LINES, LONGEST_LINE = 60, 100
CAPTION_SIGNS_PER_INCH, CAPTION_LINE_INCHES = 12, 0.2
MOST_FRAMES = 100
FRAME_MILLISECONDS = 160
PAUSE_MILLISECONDS = 2000
ANIMATED_ROUTE = (
    b'<g id="route"><style>#route path{stroke-dasharray:1;animation:walk 12s linear infinite}'
    b"@keyframes walk{from{stroke-dashoffset:1}85%,to{stroke-dashoffset:0}}</style>"
)


def draw(pictures: Sequence[tuple[str, Picture]], inches: float | None = None) -> Figure:
    """Draw one captioned picture, or a gallery of them. `inches` is the width of each."""
    sacks = isinstance(pictures[0][1], Sack)
    across = 1 if sacks else math.ceil(math.sqrt(len(pictures)))
    down = math.ceil(len(pictures) / across)
    usual_width = 6 if len(pictures) == 1 else 2.6
    width = inches or (7 if sacks else usual_width)
    captions = [wrap(caption, int(CAPTION_SIGNS_PER_INCH * width)) for caption, _ in pictures]
    height = max(_height(picture, width) for _, picture in pictures)
    if lines := max(map(len, captions)):
        height += 0.1 + CAPTION_LINE_INCHES * lines
    with styled():
        figure = Figure((across * width, down * height), layout="constrained")
        for index, (_, picture) in enumerate(pictures):
            # Anchored at the top, since the layout leaves a centred board too little room above.
            axes = figure.add_subplot(down, across, index + 1, anchor="N")
            axes.set_title("\n".join(captions[index]), fontsize=9)
            if isinstance(picture, Sack):
                _sack(axes, picture)
            elif isinstance(picture, Listing):
                _listing(axes, picture, width)
            else:
                _board(axes, picture, width)
    return figure


def animate(picture: Picture, format: str) -> bytes:
    """Return an SVG or a GIF in which a tour draws itself."""
    if not (isinstance(picture, Board) and picture.route):
        raise InputError("only a tour can be animated")
    figure = draw([("", picture)])
    if format == "svg":
        before, after = render(figure, "svg").split(b'<g id="route">')
        return before + ANIMATED_ROUTE + after.replace(b"<path ", b'<path pathLength="1" ', 1)
    return _gif(figure, np.array(picture.route))


def _gif(figure: Figure, route: np.ndarray) -> bytes:
    axes, canvas = figure.axes[0], FigureCanvasAgg(figure)
    line, size = axes.lines[-1], max(6, 300 / (1 + route.max()))
    knight = axes.add_line(
        Line2D([], [], marker="o", color=COLOURS[1], markersize=size, zorder=1.5)
    )
    frames = []
    for steps in np.unique(np.linspace(1, len(route), MOST_FRAMES).astype(int)):
        line.set_data(route[:steps, 1], route[:steps, 0])
        knight.set_data(route[steps - 1, 1:], route[steps - 1, :1])
        for step, text in enumerate(axes.texts):
            text.set_visible(step < steps)
        canvas.draw()  # type: ignore[no-untyped-call]
        figure.set_layout_engine("none")
        frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))  # type: ignore[no-untyped-call]
    image = io.BytesIO()
    durations = [FRAME_MILLISECONDS] * (len(frames) - 1) + [PAUSE_MILLISECONDS]
    frames[0].save(
        image, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0
    )
    return image.getvalue()


def _height(picture: Picture, width: float) -> float:
    if isinstance(picture, Sack):
        return 1.2 + 0.3 * min(len(picture.items), MOST_ITEMS + 1)
    if isinstance(picture, Listing):
        return 0.3 + 1.25 * _type_size(picture, width) / 72 * len(_listed(picture))
    return max(0.6, width * min(1.0, len(picture.cells) / len(picture.cells[0])))


def _board(axes: Axes, board: Board, inches: float) -> None:
    rows, columns = len(board.cells), len(board.cells[0])
    side = max(rows, columns)
    points = 0.9 * 72 * inches / side  # The side of a cell.
    fills = np.ones((rows, columns, 3))
    if board.chequered:
        odd = np.add.outer(np.arange(rows), np.arange(columns)) % 2
        fills = np.array([to_rgb(LIGHT), to_rgb(DARK)])[odd]
    if board.coloured:
        pieces = sorted({text for row in board.cells for text in row} - {""})
        colours = dict(zip(pieces, cycle(map(to_rgb, PIECES)))) | {"": (1.0, 1.0, 1.0)}
        fills = np.array([[colours[text] for text in row] for row in board.cells])
        _outline_pieces(axes, board)
    for cell in board.givens:
        fills[cell] = to_rgb(GIVEN)
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    axes.pcolormesh(*edges, fills, rasterized=side > MOST_LABELLED)
    axes.set(aspect="equal", xticks=[], yticks=[], ylim=(rows - 0.5, -0.5))
    for spine in axes.spines.values():
        spine.set(visible=True, color=INK, linewidth=1.5)
    if not (board.chequered or board.coloured):
        widths = [1.5 if board.box and at % board.box == 0 else 0.4 for at in range(side + 1)]
        axes.vlines(edges[0], -0.5, rows - 0.5, color=INK, linewidth=widths[: columns + 1])
        axes.hlines(edges[1], -0.5, columns - 0.5, color=INK, linewidth=widths[: rows + 1])
    if board.route:
        _route(axes, board, points)
    else:
        _contents(axes, board, points)


def _outline_pieces(axes: Axes, board: Board) -> None:
    cells = np.array(board.cells)
    rows, columns = np.nonzero(cells[:, 1:] != cells[:, :-1])
    axes.vlines(columns + 0.5, rows - 0.5, rows + 0.5, color=INK, linewidth=1.2, zorder=2)
    rows, columns = np.nonzero(cells[1:] != cells[:-1])
    axes.hlines(rows + 0.5, columns - 0.5, columns + 0.5, color=INK, linewidth=1.2, zorder=2)


def _contents(axes: Axes, board: Board, points: float) -> None:
    filled = [
        (r, c, text) for r, row in enumerate(board.cells) for c, text in enumerate(row) if text
    ]
    if not filled or (board.coloured and max(np.shape(board.cells)) > MOST_LABELLED):
        return
    if len(board.cells) > MOST_LABELLED:
        rows, columns, _ = zip(*filled, strict=True)
        axes.scatter(columns, rows, s=max(points, 2) ** 2, color=INK, linewidths=0)
        return
    longest = max((len(text) for _, _, text in filled))
    centred: dict[str, Any] = {"color": INK, "ha": "center", "va": "center_baseline"}
    for row, column, text in filled:
        size = points * (0.85 if text == QUEEN else min(0.5, 1.1 / longest))
        weight = "bold" if (row, column) in board.givens and text != QUEEN else "normal"
        axes.text(column, row, text, size=size, weight=weight, **centred)


def _route(axes: Axes, board: Board, points: float) -> None:
    rows, columns = zip(*board.route, strict=True)
    axes.plot(columns, rows, color=ROUTE, linewidth=max(0.5, points / 24), gid="route")
    if max(len(board.cells), len(board.cells[0])) <= MOST_LABELLED_ROUTE:
        for step, (row, column) in enumerate(dict.fromkeys(board.route)):
            fill = "white" if step else "#ffd45e"
            disc = {"boxstyle": "circle,pad=0.2", "fc": fill, "ec": ROUTE, "lw": 0.5}
            text = board.cells[row][column]
            axes.text(column, row, text, size=points / 4, ha="center", va="center", bbox=disc)


def _sack(axes: Axes, sack: Sack) -> None:
    """Draw a bar for each item, starting where the one above ends, so that they fill the sack."""
    items = sorted(sack.items, key=lambda item: -item.weight)
    bars = [
        (f"{printable(item.name):.40} ×{item.copies}", item.weight, item.value) for item in items
    ]
    if len(bars) > MOST_ITEMS + 1:
        rest = Sack(sack.capacity, items[MOST_ITEMS:])
        bars[MOST_ITEMS:] = [(f"{len(rest.items):,} more items", rest.weight, rest.value)]
    filled = 0.0
    for place, (_, weight, _) in enumerate(bars):
        axes.barh(place, float(weight), left=filled, color=COLOURS[0], height=0.7)
        filled += float(weight)
    axes.axvline(float(sack.capacity), color=COLOURS[1], linestyle="--")
    axes.set_yticks(range(len(bars)), [f"{name}, value {value:,f}" for name, _, value in bars])
    total = f"weight {sack.weight:,f} of {sack.capacity:,f}, value {sack.value:,f}"
    axes.set(xlabel=total, xlim=(0, float(sack.capacity) * 1.02 or 1), ylim=(len(bars) - 0.4, -0.6))


def _listing(axes: Axes, listing: Listing, inches: float) -> None:
    text, size = "\n".join(_listed(listing)), _type_size(listing, inches)
    axes.text(0, 1, text, size=size, family="monospace", color=INK, va="top")
    axes.set_axis_off()


def _listed(listing: Listing) -> list[str]:
    lines = [shorten(line, LONGEST_LINE) for line in listing.lines()]
    if len(lines) > MOST_LINES + 1:
        lines[MOST_LINES:] = [f"and {len(lines) - MOST_LINES:,} more"]
    return lines


def _type_size(listing: Listing, inches: float) -> float:
    """Choose a size in points at which the longest line fits. A letter is 0.6 of it wide."""
    return min(10, 0.9 * 72 * inches / (0.6 * max(map(len, _listed(listing)))))
