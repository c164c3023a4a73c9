"""Jobs and tables as fragments of HTML, for notebooks, which bring their own styles."""

from collections.abc import Sequence
from html import escape
from typing import Any

from ..compact_json import compact_unicode
from ..jobs.records import Record
from . import labels, text

MOST_ROWS = 100
LONGEST_CELL = 120
AS_TEXT = 'class="tex2jax_ignore mathjax_ignore"'
"""Or Jupyter would take what stands between two dollar signs for a formula."""


def job(status: Record) -> str:
    heading = f"<b>{escape(text.heading(status))}</b>"
    outcome = f"<b>{escape(text.sentence(text.outcome(status)))}</b>"
    lines = [heading, *map(escape, text.remarks(status)), outcome, escape(text.cost(status))]
    error = f"<pre>{escape(status['error'])}</pre>" if status["error"] else ""
    return f"<div {AS_TEXT}>{'<br>'.join(filter(None, lines))}{error}</div>"


def progress(status: Record) -> str:
    bar = f'<progress value="{status["progress"]:.4f}"></progress> {status["progress"]:.1%}'
    return f"<div {AS_TEXT}>{bar} {escape(text.progress(status))}</div>"


def jobs(statuses: Sequence[Record], total: int) -> str:
    return table([text.brief(each) for each in statuses], total)


def table(rows: Sequence[Record], total: int = 0) -> str:
    shown, total = rows[:MOST_ROWS], total or len(rows)
    if not shown:
        return "<p>No rows.</p>"
    columns = [key for key in shown[0] if any(row.get(key) is not None for row in shown)]
    head = "".join(f"<th>{escape(key)}</th>" for key in columns)
    cells = zip(*(_cells([row.get(key) for row in shown]) for key in columns), strict=True)
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in cells)
    more = f"<p>The first {len(shown)} of {total:,} rows.</p>" if total > len(shown) else ""
    return f"<table {AS_TEXT}><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{more}"


def _cells(column: list[Any]) -> list[str]:
    """Values are rounded and cut short, unless two different ones would then look alike."""
    shown = [text.shorten(_text(value), LONGEST_CELL) for value in column]
    if len(set(shown)) < len(set(map(repr, column))):
        shown = [each or text.number(None) for each in labels.told_apart(column, LONGEST_CELL)]
    sides = ("left" if isinstance(value, str | list | dict) else "right" for value in column)
    return [
        f'<td style="text-align:{side}">{escape(each)}</td>'
        for side, each in zip(sides, shown, strict=True)
    ]


def _text(value: Any) -> str:
    return compact_unicode(value) if isinstance(value, list | dict) else text.number(value)
