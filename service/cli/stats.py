"""The commands for experiments: `stats`, `compare`, `rank` and `history`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from ..jobs.records import Record
from ..render import study_tables, tables
from .options import client, format_options, instance_option, many_jobs, one_job
from .output import FOR_PEOPLE, print_records, say

if TYPE_CHECKING:
    from ..api.job import Job

plot_option = click.option(
    "--plot", type=click.Path(), help="Also draw it, in a .png, .svg or .pdf file."
)


@click.command()
@plot_option
@format_options
@many_jobs
def stats(jobs: list["Job"], plot: str | None, format: str) -> None:
    """Final fitness, success rates and running times, per configuration.

    Runs of the same configuration are pooled across jobs, and a repeated seed counts once.

    \b
      vuelta stats 3 4 --plot runs.png
    """
    rows = client().stats(*jobs, plot=plot or None)
    if format == "table":
        _print_shared_settings(rows, "config")
    _print_tables(study_tables.statistics(rows) if format in FOR_PEOPLE else [rows], format)


@click.command()
@instance_option
@plot_option
@format_options
@many_jobs
def compare(jobs: list["Job"], instance: tuple[str, ...], plot: str | None, format: str) -> None:
    """Test each pair of configurations on the same instance: final fitness, success and cost."""
    rows = client().compare(*jobs, instance=instance, plot=plot or None)
    if format == "table":
        _print_shared_settings(rows, "first", "second")
    _print_tables(study_tables.comparisons(rows) if format in FOR_PEOPLE else [rows], format)


@click.command()
@instance_option
@plot_option
@format_options
@many_jobs
def rank(jobs: list["Job"], instance: tuple[str, ...], plot: str | None, format: str) -> None:
    """Rank configurations over many instances, with Friedman's test and the critical difference.

    \b
      vuelta rank 3-5 --plot ranks.pdf
    """
    rows = client().rank(*jobs, instance=instance, plot=plot or None)
    if format == "table":
        _print_shared_settings(rows, "config")
    print_records(study_tables.ranking(rows) if format in FOR_PEOPLE else rows, format)


@click.command()
@click.option("--seed", type=int, required=True, metavar="S", help="The run's seed.")
@plot_option
@format_options
@one_job
def history(job: "Job", seed: int, plot: str | None, format: str) -> None:
    """List each improvement in one run."""
    steps = job.history(seed, plot=plot or None)
    shown = tables.with_settings(steps, job.configurations()) if format in FOR_PEOPLE else steps
    print_records(shown, format)


def _print_shared_settings(rows: Sequence[Record], *config_keys: str) -> None:
    if rows:
        shared = tables.shared_settings([row[key] for row in rows for key in config_keys])
        if line := (shared + " (provisional)" * any(row["provisional"] for row in rows)).strip():
            say(line)


def _print_tables(several: Sequence[Sequence[Record]], format: str) -> None:
    for at, table in enumerate(several):
        if at:
            say()
        print_records(table, format, ["config"])


COMMANDS = (stats, compare, rank, history)
