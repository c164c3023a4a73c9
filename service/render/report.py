"""`report`: jobs as one page that needs no other file."""

import base64
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from .. import __version__
from ..errors import InputError
from ..jobs.records import Kind
from ..stats import comparisons, samples, summary
from ..store import results, status
from ..store.database import Database
from . import drawings, gallery, plots, tables, text
from .figures import render

if TYPE_CHECKING:
    from ..api.job import Job

MOST_ROWS = 100
MOST_PICTURES = 12
LARGE_PICTURE = 400
"""With more cells than this, a gallery has one picture."""


def report(database: Database, jobs: Sequence["Job"]) -> str:
    pages = Environment(
        loader=PackageLoader(str(__package__), "."), autoescape=True, undefined=StrictUndefined
    )
    pages.filters |= {"number": text.number, "duration": text.duration}
    seeded = [job.id for job in jobs if job._spec.kind == Kind.SEEDS]
    return pages.get_template("report.html").render(
        jobs=[_section(database, job) for job in jobs],
        study=_study(database, seeded) if seeded else None,
        version=__version__,
    )


def _section(database: Database, job: "Job") -> dict[str, Any]:
    shown, spec = job.status(), job._spec
    rows = [] if spec.kind == Kind.SEEDS else results.results(database, job.id, spec)
    return shown | {
        "title": text.title(shown),
        "outcome": text.outcome(shown),
        "command": text.command(shown),
        "kind": spec.kind,
        "branches": spec.branches,
        "rows": list(islice(rows, MOST_ROWS)),
        "workers": status.contributions(database, job.id),
        "shortfall": job._shortfall(),
        "gallery": _gallery(database, job) if shown["result"]["stored"] else [],
    }


def _gallery(database: Database, job: "Job") -> list[dict[str, Any]]:
    records = job.solutions(distinct=True, limit=MOST_PICTURES)
    drawn = []
    for caption, picture in gallery.pictures(database, job.id, records):
        cells = sum(map(len, getattr(picture, "cells", ())))
        wide = not 0 < cells <= LARGE_PICTURE or len(records) == 1
        figure = drawings.draw([("", picture)], None if wide else 3)
        drawn.append({"caption": caption, "image": _embedded(figure), "wide": wide})
        if cells > LARGE_PICTURE:
            break
    return drawn


def _study(database: Database, job_ids: Sequence[int]) -> dict[str, Any]:
    pooled = samples.pool(database, job_ids)
    study: dict[str, Any] = {
        "shared": tables.shared_settings([sample.config for sample in pooled]),
        "provisional": any(sample.provisional for sample in pooled),
        "statistics": tables.statistics(summary.summarise(pooled)),
        "comparisons": [],
        "plot": None,
        "omissions": [],
    }
    try:
        if len(pooled) > 1:
            study["comparisons"] = tables.comparisons(comparisons.compare(pooled))
    except InputError as error:
        study["omissions"].append(f"No tests: {error}.")
    try:
        study["plot"] = _embedded(plots.experiment(database, pooled, stacked=True))
    except InputError as error:
        study["omissions"].append(f"No plot: {error}.")
    return study


def _embedded(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(render(figure, "svg")).decode()
