"""The commands for experiments: `stats`, `compare`, `rank` and `history`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from ..jobs.records import Record
from ..render import study_tables, tables
from .options import (
    Callback,
    client,
    format_options,
    many_jobs,
    one_job,
    study_options,
)
from .output import FOR_PEOPLE, print_records, print_shared_settings, say

if TYPE_CHECKING:
    from ..api.job import Job

plot_option = click.option(
    "--plot",
    type=click.Path(),
    callback=lambda context, option, path: path or None,
    help="Also draw it, in a .png, .svg or .pdf file.",
)


def _study_options(callback: Callback) -> Callback:
    return study_options(plot_option(format_options(many_jobs(callback))))


@click.command()
@_study_options
def stats(jobs: list["Job"], format: str, **options: Any) -> None:
    """Final fitness, success rates and running times, per configuration.

    Runs of the same configuration are pooled across jobs, and a repeated seed counts once.

    \b
      vuelta stats 3 4 --plot runs.png
      vuelta stats 3 --metric cpu_seconds --minimize
    """
    rows = client().stats(*jobs, **options)
    _print_study(rows, study_tables.statistics, format)


@click.command()
@_study_options
def compare(jobs: list["Job"], format: str, **options: Any) -> None:
    """Test each pair of configurations on the same instance: final fitness, success and cost."""
    rows = client().compare(*jobs, **options)
    _print_study(rows, study_tables.comparisons, format)


@click.command()
@_study_options
def rank(jobs: list["Job"], format: str, **options: Any) -> None:
    """Rank configurations over many instances, with Friedman's test and the critical difference.

    \b
      vuelta rank 3-5 --plot ranks.pdf
    """
    rows = client().rank(*jobs, **options)
    _print_study(rows, lambda rows: [study_tables.ranking(rows)], format)


@click.command()
@click.option("--seed", type=int, required=True, metavar="S", help="The run's seed.")
@plot_option
@format_options
@one_job
def history(job: "Job", seed: int, plot: str | None, format: str) -> None:
    """List each improvement in one run."""
    steps = job.history(seed, plot=plot)
    shown = tables.with_settings(steps, job.configurations()) if format in FOR_PEOPLE else steps
    print_records(shown, format)
    print_shared_settings(tables.shared_settings(job.configurations()), format)


def _print_study(
    rows: list[Record],
    lay_out: Callable[[list[Record]], list[list[Record]]],
    format: str,
) -> None:
    if format not in FOR_PEOPLE:
        print_records(rows, format, ["config"])
        return
    is_provisional = any(row["provisional"] for row in rows)
    shared = study_tables.shared_settings(rows)
    heading = (f"{shared} (provisional)" if is_provisional else shared).strip()
    if format == "table" and heading:
        say(heading)
    mark = {"provisional": True} if is_provisional and format != "table" else {}
    for at, table in enumerate(lay_out(rows)):
        if at:
            say()
        print_records([row | mark for row in table], format)
    print_shared_settings(shared, format)


COMMANDS = (stats, compare, rank, history)
