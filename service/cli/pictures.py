"""Printing solutions' pictures as text, in colour where the output is a terminal."""

import shutil
import sys
from collections.abc import Iterable
from itertools import chain, cycle, zip_longest

import click
from rich.cells import cell_len

from ..contract.pictures import Board, Listing, Picture, Sack
from .output import print_records, say

GAP = "    "
WIDEST_DRAWN = 64
"""A wider board with empty cells is printed as just the names of its filled cells."""
LONGEST_SHORT_LIST = 30
LIGHT, DARK, BLACK = 223, 180, 16  # From the 256 colours.
PIECES = 117, 215, 114, 218, 222, 147, 210, 158, 180, 152, 186, 183


def is_long_list(picture: Picture) -> bool:
    """Tell whether a picture has so many lines that it would push a summary off the screen."""
    if isinstance(picture, Listing):
        return len(picture.options) > LONGEST_SHORT_LIST
    return isinstance(picture, Sack) and len(picture.items) > LONGEST_SHORT_LIST


def print_pictures(pictures: Iterable[tuple[str, Picture]]) -> None:
    """Print pictures side by side in a terminal, and in a pipe one below another, for parsing."""
    terminal = sys.stdout.isatty()
    columns = shutil.get_terminal_size().columns if terminal else 0
    row_of_boards: list[list[str]] = []
    for caption, picture in pictures:
        if isinstance(picture, Sack):
            _print_sack(caption, picture)
            continue
        if isinstance(picture, Listing):
            lines = picture.lines()
        else:
            lines = _lines(picture, coloured=terminal)
        if caption:
            lines = [caption, *lines]
        taken = sum(_width(each) + len(GAP) for each in row_of_boards)
        if row_of_boards and taken + _width(lines) > columns:
            _print_side_by_side(row_of_boards)
            row_of_boards = []
        row_of_boards.append(lines)
    if row_of_boards:
        _print_side_by_side(row_of_boards)


def _lines(board: Board, *, coloured: bool) -> list[str]:
    cells = board.cells
    if len(cells[0]) > WIDEST_DRAWN and not all(map(all, cells)):
        filled = ((r, c) for r, row in enumerate(cells, 1) for c, text in enumerate(row, 1) if text)
        return [" ".join(f"r{row}c{column}" for row, column in filled)]
    width = max(cell_len(text) for row in cells for text in row) or 1
    shades = dict(zip(sorted({*chain(*cells)} - {""}), cycle(PIECES))) if board.coloured else {}
    painted = coloured and (board.chequered or board.coloured)
    lines = []
    for r, row in enumerate(cells):
        if board.box and r and r % board.box == 0:
            lines.append("─┼─".join(["─" * (board.box * (width + 1) - 1)] * board.box))
        line = ""
        for c, text in enumerate(row):
            given = coloured and (r, c) in board.givens
            if painted:
                square = DARK if (r + c) % 2 else LIGHT
                shade = shades.get(text) if board.coloured else square
                line += click.style(f" {_padded(text, width)} ", BLACK, shade, underline=given)
                continue
            if c:
                line += " │ " if board.box and c % board.box == 0 else " "
            shown = _padded(text or "·", width)
            line += click.style(shown, "cyan", bold=True) if given else shown
        lines.append(line)
    return lines


def _padded(text: str, width: int) -> str:
    return " " * (width - cell_len(text)) + text


def _width(lines: list[str]) -> int:
    return max(cell_len(click.unstyle(line)) for line in lines)


def _print_side_by_side(row_of_boards: list[list[str]]) -> None:
    widths = [_width(lines) for lines in row_of_boards]
    for row in zip_longest(*row_of_boards, fillvalue=""):
        pairs = zip(row, widths, strict=True)
        print(GAP.join(line + " " * (width - _width([line])) for line, width in pairs).rstrip())
    print()


def _print_sack(caption: str, sack: Sack) -> None:
    total = f"weight {sack.weight:f} of {sack.capacity:f}, value {sack.value:f}"
    say(f"{caption}: {total}" if caption else total)
    print_records((item._asdict() for item in sack.items), "table")
    print()
