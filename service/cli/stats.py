"""Commands for seeded jobs."""

import json
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from .options import format_options, many_jobs, one_job
from .output import Record, print_records, say

if TYPE_CHECKING:
    from ..api.job import Job
    from ..stats.samples import Sample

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
    from ..render import tables
    from ..stats import summary

    pooled = _pool(jobs, plot, format)
    rows = summary.summarise(pooled)
    print_records(tables.statistics(rows) if format == "table" else rows, format, ["config"])


@click.command()
@plot_option
@format_options
@many_jobs
def compare(jobs: list["Job"], plot: str | None, format: str) -> None:
    """Test each pair of configurations, on success and on cost."""
    from ..render import tables
    from ..stats import comparisons

    rows = comparisons.compare(_pool(jobs, plot, format))
    print_records(tables.comparisons(rows) if format == "table" else rows, format)


@click.command()
@click.option("--seed", type=int, required=True, metavar="S", help="The run's seed.")
@plot_option
@format_options
@one_job
def history(job: "Job", seed: int, plot: str | None, format: str) -> None:
    """List each improvement in one run."""
    steps = job.history(seed)
    if plot:
        from ..render import figures, plots

        figures.save(plots.history(steps, seed), plot)
    print_records(with_settings(job, steps) if format == "table" else steps, format)


def with_settings(job: "Job", rows: Iterable[Record]) -> Iterator[Record]:
    """For a table: a column for each setting that varies, in place of the whole configuration."""
    from ..stats.samples import varying
    from ..store.jobs import instances

    settings = varying([json.loads(each.data) for each in instances(job._database, job.id)])
    for row in rows:
        figures = {key: value for key, value in row.items() if key != "config"}
        yield {f"--{name}": row["config"].get(name) for name in settings} | figures


def _pool(jobs: list["Job"], plot: str | None, format: str) -> list["Sample"]:
    from ..render import tables
    from ..stats import samples

    database = jobs[0]._database
    pooled = samples.pool(database, [job.id for job in jobs])
    if plot:
        from ..render import figures, plots

        figures.save(plots.experiment(database, pooled), plot)
    if format == "table" and pooled:
        provisional = " (provisional)" * any(sample.provisional for sample in pooled)
        say(tables.shared_settings([sample.config for sample in pooled]) + provisional)
    return pooled


COMMANDS = (stats, compare, history)
