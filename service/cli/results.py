"""The commands that show what jobs have found, from `results` to `report`."""

from typing import TYPE_CHECKING, Any

import click

from ..jobs.spec import State
from ..render import tables
from .options import (
    FORMATS,
    client,
    connection_options,
    format_options,
    json_option,
    many_jobs,
    names_several,
    study_options,
)
from .output import FOR_PEOPLE, print_lines, print_records, print_shared_settings, say, warn

if TYPE_CHECKING:
    from ..api.job import Job


@click.command()
@format_options
@many_jobs
def results(jobs: list["Job"], format: str) -> None:
    """List a row per branch: first move, instance or seed. Of several jobs, each has its job."""
    states = {job.id: job.state for job in jobs}
    rows = client().iter_results(*jobs) if names_several() else jobs[0].iter_results()
    configs = (
        [each for job in jobs for each in job.configurations()] if format in FOR_PEOPLE else []
    )
    if format in FOR_PEOPLE:
        rows = tables.with_settings(rows, configs)
    print_records(rows, format, ["job", "branch"] if names_several() else ["branch"])
    print_shared_settings(tables.shared_settings(configs), format)
    for id, state in states.items():
        if format == "table" and state != State.DONE:
            say(f"This is only a part: job {id} is {state}.")


@click.command()
@click.option(
    "--format", type=click.Choice([*FORMATS, "bfile"]), default="table", help="Default: table."
)
@click.option(
    "--column",
    type=click.Choice(["count", "distinct", "value", "nodes"]),
    help="What a b-file lists. Default: the count, or under --find best the value.",
)
@json_option
@click.argument("jobs", nargs=-1, metavar="[JOB...]")
@connection_options
def table(jobs: tuple[str, ...], format: str, column: str | None, as_json: bool) -> None:
    """List a row per job: by default, for the jobs of the latest submission.

    A b-file is the OEIS's format: a line `n count` for each exact result.

    \b
      vuelta run queens 1-12 && vuelta table --format bfile
    """
    format = "json" if as_json else format
    if format == "bfile":
        print_lines(f"{n} {term}\n" for n, term in client().terms(*jobs, column=column).items())
    elif column:
        raise click.UsageError("--column goes with --format bfile.")
    else:
        rows = client().table(*jobs)
        print_records(tables.sequence(rows) if format in FOR_PEOPLE else rows, format)


@click.command()
@click.option(
    "--format", type=click.Choice([*FORMATS, "bfile"]), default="table", help="Default: table."
)
@click.option("--row", metavar="FIRST..LAST", help="A b-file's rows, such as 0..n or 0..last.")
@click.option("--first-index", type=int, metavar="N", help="Where a b-file starts. Default: 1.")
@json_option
@click.argument("jobs", nargs=-1, metavar="[JOB...]")
@connection_options
def counts(
    jobs: tuple[str, ...], format: str, row: str | None, first_index: int | None, as_json: bool
) -> None:
    """List counts by a plug-in's statistic: by default, of the latest submission.

    A b-file is the OEIS's format. It reads the jobs as a triangle, with a row for each.

    \b
      vuelta counts 1-8 --format bfile --row 0..last
    """
    format = "json" if as_json else format
    if format == "bfile":
        if row is None:
            raise click.UsageError("A b-file needs the extent of a row, as --row 0..n or 0..last.")
        terms = client().triangle(
            *jobs, row=row, first_index=1 if first_index is None else first_index
        )
        print_lines(f"{index} {term}\n" for index, term in terms.items())
    elif row is not None or first_index is not None:
        raise click.UsageError("--row and --first-index go with --format bfile.")
    else:
        rows = client().counts(*jobs)
        print_records(rows, format, ["job", "by", "count", "exact"])
        if not rows and format == "table":
            warn("No solution has been counted. `vuelta table` tells whether the jobs are done.")


@click.command()
@click.option("-o", "--output", required=True, type=click.Path(), help="The HTML file to write.")
@study_options
@many_jobs
def report(jobs: list["Job"], output: str, **options: Any) -> None:
    """Write one self-contained page about some jobs.

    \b
      vuelta report 3 4 -o study.html
    """
    client().report(*jobs, path=output, **options)
    say(f"Wrote {output}.")


COMMANDS = (results, table, counts, report)
