"""Filling the templates. Whatever goes into one is escaped, and its control characters spelt out.

The style sheet and the script are written into each page, since the page that asks for the token
cannot fetch them. The content policy lets in those two, by their hashes, and no others.
"""

import re
from base64 import b64encode
from datetime import UTC, datetime
from hashlib import sha256
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

from fastapi import Request
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ..jobs.records import Record
from ..render import tables, text
from ..version import __version__

LONGEST_TITLE = 32
LONGEST_CELL = 120
LONGEST_SETTING = 20
"""A longer value, such as a puzzle, would push the figures of a table out of view."""
LONG_NUMBER = re.compile(r"(?<![\w.,+-])[1-9][0-9]{3,29}(?![\w.])")
NOT_AMOUNTS = "seed", "line", "instance"

STYLE, SCRIPT = (
    files(__package__).joinpath("templates", name).read_text("utf-8")
    for name in ("style.css", "script.js")
)


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


CONTENT_POLICY = (
    f"default-src 'none'; style-src {_hash(STYLE)}; script-src {_hash(SCRIPT)}; img-src data:;"
    " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def render(template: str, request: Request, **values: Any) -> str:
    return _templates.get_template(template).render(read_only=request.app.state.read_only, **values)


def link(path: str, *parts: dict[str, Any], **query: Any) -> str:
    """Make an address with those parameters that are set. A list repeats its parameter."""
    merged = {key: value for part in (*parts, query) for key, value in part.items()}
    encoded = urlencode({key: value for key, value in merged.items() if value}, doseq=True)
    return f"{path}?{encoded}" if encoded else path


# The templates' filters


def job_name(job: Record) -> str:
    title = text.title(job)
    return str(job["name"] or (title if len(title) <= LONGEST_TITLE else job["problem"]))


def outcome(job: Record) -> str:
    """Write a job's outcome, with separators in its long whole numbers."""
    return text.sentence(LONG_NUMBER.sub(lambda found: f"{int(found[0]):,}", text.outcome(job)))


def with_code(message: str) -> Markup:
    """Mark up what a message has between backticks as code."""
    parts = enumerate(text.printable(message).split("`"))
    return Markup().join(Markup("<code>%s</code>") % each if at % 2 else each for at, each in parts)


def cell(value: Any, column: str = "") -> str:
    if column in NOT_AMOUNTS and isinstance(value, int):
        return str(value)
    if isinstance(value, dict):
        shown = ", ".join(f"{key} {cell(each)}" for key, each in value.items())
    else:
        shown = text.cell(value)
    return text.shorten(shown, LONGEST_CELL)


def speed(per_second: float) -> str:
    for prefix, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if per_second >= 0.9995 * size:
            return f"{text.number(float(f'{per_second / size:.3g}'))} {prefix}"
    return f"{per_second:.3g}"


def ago(moment: str) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds()
    for unit, size in text.UNITS:
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit} ago"
    return "just now"


def clock(moment: str) -> str:
    return f"{datetime.fromisoformat(moment):%Y-%m-%d %H:%M:%S} UTC"


_templates = Environment(
    loader=PackageLoader(str(__package__)),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=text.printable_lines,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {
    "style": Markup(STYLE),
    "script": Markup(SCRIPT),
    "version": __version__,
    "link": link,
    "text": text,
}
_templates.filters |= {
    each.__name__: each
    for each in (
        *(job_name, outcome, with_code, cell, speed, ago, clock),
        *(tables.filled_columns, text.number, text.duration, text.sentence),
        *(text.shorten, text.abridge, text.size),
    )
}
