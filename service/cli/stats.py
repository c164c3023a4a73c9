"""The commands for experiments: `stats`, `compare` and `history`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from ..jobs.records import Record
from ..render import tables
from .options import client, format_options, many_jobs, one_job
from .output import print_records, say

if TYPE_CHECKING:
    from ..api.job import Job

plot_option = click.option(
    "--plot", type=click.Path(), help="Also draw it, in a .png or .svg file."
)


@click.command()
@plot_option
@format_options
@many_jobs
def stats(jobs: list["Job"], plot: str | None, format: str) -> None:
    """Success rates and running times, per configuration.

    Runs of the same configuration are pooled across jobs, and a repeated seed counts once.

    \b
      vuelta stats 3 4 --plot runs.png
    """
    rows = client().stats(*jobs, plot=plot or None)
    if format == "table":
        _print_shared_settings(rows, "config")
        rows = tables.statistics(rows)
    print_records(rows, format, ["config"])


@click.command()
@plot_option
@format_options
@many_jobs
def compare(jobs: list["Job"], plot: str | None, format: str) -> None:
    """Test each pair of configurations, on success and on cost."""
    rows = client().compare(*jobs, plot=plot or None)
    if format == "table":
        _print_shared_settings(rows, "first", "second")
        rows = tables.comparisons(rows)
    print_records(rows, format)


@click.command()
@click.option("--seed", type=int, required=True, metavar="S", help="The run's seed.")
@plot_option
@format_options
@one_job
def history(job: "Job", seed: int, plot: str | None, format: str) -> None:
    """List each improvement in one run."""
    steps = job.history(seed, plot=plot or None)
    shown = tables.with_settings(steps, job.configurations()) if format == "table" else steps
    print_records(shown, format)


def _print_shared_settings(rows: Sequence[Record], *config_keys: str) -> None:
    if rows:
        shared = tables.shared_settings([row[key] for row in rows for key in config_keys])
        say(shared + " (provisional)" * any(row["provisional"] for row in rows))


COMMANDS = (stats, compare, history)
