"""Jobs and tables as fragments of HTML, for notebooks, which bring their own styles."""

from collections.abc import Sequence
from html import escape
from typing import Any

from ..jobs.records import Record
from . import labels, tables, text

MOST_ROWS = 100
LONGEST_CELL = 120
AS_TEXT = 'class="tex2jax_ignore mathjax_ignore"'
"""These classes keep Jupyter from taking what stands between two dollar signs for a formula."""


def job(status: Record) -> str:
    heading = f"<b>{escape(text.heading(status))}</b>"
    outcome = f"<b>{escape(text.sentence(text.outcome(status)))}</b>"
    lines = [heading, *map(escape, text.remarks(status)), outcome, escape(text.cost(status))]
    error = f"<pre>{escape(status['error'])}</pre>" if status["error"] else ""
    return f"<div {AS_TEXT}>{'<br>'.join(filter(None, lines))}{error}</div>"


def progress(status: Record) -> str:
    bar = f'<progress value="{status["progress"]:.4f}"></progress> {status["progress"]:.1%}'
    return f"<div {AS_TEXT}>{bar} {escape(text.progress(status))}</div>"


def table(rows: Sequence[Record], total: int = 0) -> str:
    """Show the first rows. `total` is how many there are, if `rows` holds only some."""
    shown, total = rows[:MOST_ROWS], total or len(rows)
    if not shown:
        return "<p>No rows.</p>"
    columns = tables.filled_columns(shown)
    head = "".join(f"<th>{escape(key)}</th>" for key in columns)
    cells = zip(*(_cells([row.get(key) for row in shown]) for key in columns), strict=True)
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in cells)
    more = f"<p>The first {len(shown)} of {total:,} rows.</p>" if total > len(shown) else ""
    return f"<table {AS_TEXT}><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{more}"


def _cells(column: list[Any]) -> list[str]:
    """Make a column's cells. Values are rounded and cut short, unless two would then look alike."""
    shown = [text.shorten(text.cell(value), LONGEST_CELL) for value in column]
    if len(set(shown)) < len(set(map(repr, column))):
        shown = [each or text.number(None) for each in labels.told_apart(column, LONGEST_CELL)]
    sides = ("left" if isinstance(value, str | list | dict) else "right" for value in column)
    return [
        f'<td style="text-align:{side}">{escape(each)}</td>'
        for side, each in zip(sides, shown, strict=True)
    ]
