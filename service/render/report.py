"""`report`: jobs as one page that needs no other file."""

import base64
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, Unpack

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from ..errors import InputError
from ..jobs.records import Record
from ..queries import answers
from ..stats import triangles
from ..stats.layout import lay_out
from ..stats.study import Study, StudyOptions
from ..store.jobs import activity, status
from ..store.results import solutions
from ..store.results.result_rows import StoredJob
from ..stored_code import provenance
from ..version import __version__
from . import drawings, gallery, labels, rank_plot, study_plot, study_tables, tables, text
from .figures import render

MOST_ROWS = 100
MOST_FAILURES = 20
MOST_PICTURES = 12
LARGE_PICTURE = 400
"""With more cells than this, a gallery has one picture."""


def report(jobs: Sequence[StoredJob], **options: Unpack[StudyOptions]) -> str:
    pages = Environment(
        loader=PackageLoader(str(__package__), "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=text.printable_lines,
    )
    pages.filters |= {"number": text.number, "duration": text.duration}
    seeded = [job for job in jobs if job.kind.seeded]
    study = Study(seeded, **options)
    as_read = dict(zip(seeded, study.statuses, strict=True))
    return pages.get_template("report.html").render(
        jobs=[
            _section(job, as_read.get(job) or status.status(job.database, job.id)) for job in jobs
        ],
        study=_study(study) if seeded else None,
        version=__version__,
    )


def _section(job: StoredJob, shown: Record) -> dict[str, Any]:
    rows = job.results() if job.kind.results_heading else ()
    failed = min(shown["result"].get("failed", 0), MOST_FAILURES)
    return shown | {
        "title": text.title(shown),
        "outcome": text.outcome(shown),
        "command": text.command(shown, *provenance.command(job)),
        "provenance": provenance.versions(job),
        "code_hash": job.spec.code_hash,
        "kind": job.kind,
        "branches": job.spec.branches,
        "rows": list(islice(rows, MOST_ROWS)),
        "counts": list(triangles.rows([triangles.JobCounts.read(job)]))
        if text.has_counts(shown)
        else [],
        "most_rows": MOST_ROWS,
        "workers": activity.work_by_process(job.database, job.id),
        "failures": list(islice(_failures(job), failed)) if failed else [],
        "missing_solutions": text.missing_solutions(shown),
        "gallery": _gallery(job) if shown["result"]["stored"] else [],
    }


def _failures(job: StoredJob) -> Iterator[Record]:
    failed = (run for run in job.runs(()) if run["error"] is not None)
    return tables.with_settings(failed, list(job.configs.values()))


def _gallery(job: StoredJob) -> list[dict[str, Any]]:
    chunks = solutions.chunks(job.database, solutions.Scan(job.id, with_classes=True))
    distinct = answers.window(solutions.first_of_each_class(chunks), 0, MOST_PICTURES)
    records = [each for chunk in distinct for each in chunk.records(job.kind.solution_columns)]
    drawn = []
    for caption, picture in gallery.pictures(job, records):
        cells = sum(map(len, getattr(picture, "cells", ())))
        wide = not 0 < cells <= LARGE_PICTURE or len(records) == 1
        figure = drawings.draw([("", picture)], None if wide else 3)
        drawn.append({"caption": caption, "image": _embedded(figure), "wide": wide})
        if cells > LARGE_PICTURE:
            break
    return drawn


def _study(read: Study) -> dict[str, Any]:
    """Gather a study's tables and figures. One that cannot be made is listed as an omission."""
    run_sets, instance, rows = read.run_sets, read.instance, read.stats()
    study: dict[str, Any] = {
        "shared": study_tables.shared_settings(rows),
        "measure": read.metric or "final fitness",
        "provisional": any(each.provisional for each in run_sets),
        "statistics": study_tables.statistics(rows, labels.LONGEST_IN_LABEL),
        "comparisons": [],
        "ranking": [],
        "plot": None,
        "diagram": None,
        "has_checker": any(each.has_checker for each in run_sets),
        "failed": sum(each.failed for each in run_sets),
        "omissions": [],
    }
    try:
        if len(run_sets) > 1:
            study["comparisons"] = study_tables.comparisons(read.compare())
    except InputError as error:
        study["omissions"].append(f"No tests: {error}.")
    try:
        study["plot"] = _embedded(study_plot.draw(run_sets, instance, stacked=True))
    except InputError as error:
        study["omissions"].append(f"No plot: {error}.")
    try:
        if 1 < len(lay_out(run_sets, instance)) < len(run_sets):
            ranked = read.rank()
            study["ranked_by"] = ranked[0]["ranked_by"]
            study["ranking"] = study_tables.ranking(ranked)
            study["diagram"] = _embedded(rank_plot.draw(ranked))
    except InputError as error:
        study["omissions"].append(f"No {'diagram' if study['ranking'] else 'ranks'}: {error}.")
    return study


def _embedded(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(render(figure, "svg")).decode()
