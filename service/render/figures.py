"""What all Matplotlib figures share: one style, and how they are saved."""

import io
import os
import warnings
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from ..errors import InputError

COLOURS = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9",
    "#000000", "#882255", "#999933", "#777777", "#332288", "#44aa99",
]  # fmt: skip
"""The colours of curves. The first seven are Okabe and Ito's, safe for colour-blind readers."""
STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 10,
    "pdf.fonttype": 42,  # Journals refuse the default, Type 3.
    "savefig.dpi": 150,
    "svg.hashsalt": "vuelta",
    "text.parse_math": False,  # A name with dollar signs in it stays text.
}
DASHES = "-", "--", "-.", ":"
UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
"""Metadata that leaves out the date, so that the same data gives the same file."""


def line_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index], "linestyle": DASHES[index % len(DASHES)]}


def require_few(curves: int) -> None:
    """Refuse a plot with no curve, or with more curves than there are colours."""
    if not curves:
        raise InputError("there is nothing to plot yet")
    if curves > len(COLOURS):
        raise InputError(f"a plot shows up to {len(COLOURS)} configurations, not {curves:,}")


def styled() -> AbstractContextManager[None]:
    return matplotlib.rc_context(STYLE)


def format_of(path: str | os.PathLike[str], *offered: str) -> str:
    """Return the format that a file's suffix names, which must be one of those offered."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in offered:
        raise InputError(f"{path} must end in {' or '.join('.' + each for each in offered)}")
    return suffix


def render(figure: Figure, format: str) -> bytes:
    image = io.BytesIO()
    with styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(image, format=format, metadata=UNDATED.get(format))
    return image.getvalue()


def write(path: str | os.PathLike[str], content: bytes) -> None:
    try:
        Path(path).write_bytes(content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def save(figure: Figure, path: str | os.PathLike[str]) -> None:
    write(path, render(figure, format_of(path, "png", "svg", "pdf")))
