"""Proofs that a tour cannot exist, which spare a search that might never end."""

from .board import Chessboard, Tours


def why_impossible(tours: Tours) -> str | None:
    """Say why there is no such tour, or return None if no general argument rules one out."""
    board = tours.board
    if tours.closed:
        return _against_cycles(board)
    if board.width <= 2 and board.area > 1:
        return f"a knight cannot reach every square of a {board} board"
    return None if tours.start is None else _against_start(board, tours.start)


def _against_cycles(board: Chessboard) -> str | None:
    if board.area % 2:
        return (
            f"a closed tour alternates square colours, so it needs an even number of squares, "
            f"and {board} has {board.area:,}"
        )
    if board.width in (1, 2, 4):
        return f"by Schwenk's theorem, no board with a side of {board.width} has a closed tour"
    if board.width == 3 and board.length in (4, 6, 8):
        return "by Schwenk's theorem, 3x4, 3x6 and 3x8 boards have no closed tour"
    return None


def _against_start(board: Chessboard, start: int) -> str | None:
    if board.area % 2 and board.colours[start]:
        return (
            f"a tour alternates square colours, so on {board} it must start on the colour of the "
            f"corners, which has one square more; {board.name(start)} is of the other colour"
        )
    if board.inner[start]:
        return (
            f"{board.name(start)} is on a middle line of a board with a side of 4; a tour from "
            f"there would alternate middle and outer lines, and reach outer squares of one colour"
        )
    return None
