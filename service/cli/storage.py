"""The commands that move jobs between databases, and that look after the disk."""

import signal
from typing import TYPE_CHECKING, Any

import click

from ..compact_json import json_indented
from ..jobs.spec import State
from ..render import tables, text
from .options import (
    client,
    connection_options,
    direction_options,
    format_options,
    instance_option,
    json_option,
    many_jobs,
    same_scale_option,
)
from .output import FOR_PEOPLE, print_json, print_records, say, warn

if TYPE_CHECKING:
    from ..api.job import Job


@click.command()
@click.option(
    "--format",
    type=click.Choice(["vuelta", "iohprofiler"]),
    default="vuelta",
    help="Whole jobs for `import`, which is the default, or runs for IOHanalyzer.",
)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(),
    help="A file. For runs, a new or empty folder.",
)
@click.option("--with-code", is_flag=True, help="Include the stored code of plug-ins' jobs.")
@instance_option
@same_scale_option
@many_jobs
def export(jobs: list["Job"], format: str, output: str, **options: Any) -> None:
    """Write jobs, finished or not, to a file for another database.

    \b
      vuelta export 3-9 -o study.vuelta
      vuelta export 3 4 --format iohprofiler -o runs
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that no partial file is left.
    written = client().export(*jobs, path=output, format=format, **options)
    say(f"Wrote {text.plural(written, 'job' if format == 'vuelta' else 'run')} to {output}.")


@click.command("import")
@click.argument("file", type=click.Path())
@click.option("--as", "name", metavar="NAME", help="Read a table of runs, which go by this name.")
@direction_options("fitness")
@click.option(
    "--setting",
    "settings",
    multiple=True,
    metavar="COLUMN",
    help="A column that is a setting. COLUMN=NAME gives it the name that your own jobs have.",
)
@json_option
@connection_options
def import_jobs(file: str, name: str | None, as_json: bool, **options: Any) -> None:
    """Store an exported file's jobs, or a table of runs as one job, and print the new ids.

    An exported job keeps its state, so workers go on with one that was running. A table has the
    columns seed, fitness and perhaps evaluations. Any other that is no --setting is a metric.

    \b
      vuelta import study.vuelta
      vuelta import theirs.csv --as annealing --minimize --setting instance
    """
    if name is not None:
        job = client().import_runs(file, name, **options)
        print(json_indented(job.status()) if as_json else job.id)
        return
    if any(options.values()) or file.lower().endswith((".csv", ".tsv")):
        raise click.UsageError("A table of runs needs --as NAME, and --minimize or --maximize.")
    jobs = client().import_jobs(file)
    if as_json:
        print_json([job.status() for job in jobs])
    else:
        print(*(job.id for job in jobs), sep="\n")
    if paused := text.job_list([job.id for job in jobs if job.state == State.PAUSED]):
        warn(f"To go on with what is paused: vuelta resume {paused}")


@click.command()
@format_options
@click.argument("jobs", nargs=-1, metavar="[JOB...]")
@connection_options
def disk(jobs: tuple[str, ...], format: str) -> None:
    """List about what each job takes on disk. By default, all jobs."""
    rows = (job.disk_usage() for job in (client().select(*jobs) if jobs else client().jobs()))
    print_records(map(tables.disk_row, rows) if format in FOR_PEOPLE else rows, format, ["job"])
    if format == "table":
        whole = text.size(client().database_bytes())
        say(f"Those are estimates. The whole database takes {whole}.")


@click.command()
@json_option
@connection_options
def compact(as_json: bool) -> None:
    """Give the space of deleted jobs back to the disk.

    Workers wait meanwhile, and lose nothing. It needs room for a copy of what remains.
    """
    sizes = client().compact()
    if as_json:
        print_json(sizes)
    else:
        before, after = text.size(sizes["before"]), text.size(sizes["after"])
        say(f"The database took {before}, and now takes {after}.")


COMMANDS = (export, import_jobs, disk, compact)
