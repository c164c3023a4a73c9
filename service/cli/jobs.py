"""The commands that list, watch, pause, resume, cancel and delete jobs, and that list workers."""

from typing import TYPE_CHECKING, Any

import click

from ..jobs.records import Record
from ..jobs.spec import State
from ..render import text
from .job_summary import print_ended, print_summary
from .options import (
    NATURAL,
    client,
    connection_options,
    format_options,
    json_option,
    one_job,
    processes_option,
)
from .output import print_json, print_records, say
from .progress import progress_bar, watch

if TYPE_CHECKING:
    from ..api.job import Job


@click.command()
@click.option("--problem", metavar="NAME", help="Only jobs of this problem.")
@click.option(
    "--state", type=click.Choice([state.value for state in State]), help="Only jobs in this state."
)
@click.option("--name", metavar="TEXT", help="Only jobs with this in their name.")
@click.option("--limit", type=NATURAL, metavar="N", help="Only the latest so many.")
@format_options
@connection_options
def jobs(format: str, **filters: Any) -> None:
    """List jobs, oldest first."""
    shown = client().iter_statuses(**filters)
    print_records(map(_brief, shown) if format == "table" else shown, format, ["id"])


def _brief(job: Record) -> Record:
    progress = "" if job["state"] == State.DONE else f" {job['progress']:.0%}"
    return {
        "id": job["id"],
        "name": job["name"],
        "job": text.shorten(text.title(job), 40),
        "state": job["state"] + progress,
        "result": text.shorten(text.outcome(job), 60),
    }


@click.command()
@json_option
@one_job
def status(job: "Job", as_json: bool) -> None:
    """Show a job: its progress, its result so far and what it has cost."""
    (print_json if as_json else print_summary)(job.status())


@click.command()
@click.option(
    "--timeout", type=click.FloatRange(0), metavar="S", help="Give up after so many seconds."
)
@json_option
@one_job
def wait(job: "Job", timeout: float | None, as_json: bool) -> int:
    """Follow a job to its end. Ctrl-C only stops the watching."""
    return print_ended(watch(job, timeout), as_json)


@click.command()
@click.option("--all", "everyone", is_flag=True, help="Also those that have left.")
@format_options
@connection_options
def workers(everyone: bool, format: str) -> None:
    """List the workers that are alive."""
    rows = client().workers(everyone=everyone)
    print_records(rows, format, ["id"])
    if not rows and format == "table":
        click.echo("No worker is alive: `vuelta worker` starts one.", err=True)


@click.command()
@json_option
@one_job
def pause(job: "Job", as_json: bool) -> None:
    """Stop a job at its next checkpoint, until it is resumed."""
    job.pause()
    _confirm(job, as_json)


@click.command()
@click.option("--here", is_flag=True, help="Also work on it here, as `run` does.")
@processes_option
@json_option
@one_job
def resume(job: "Job", here: bool, processes: int | None, as_json: bool) -> int:
    """Go on with a paused, interrupted or failed job."""
    if not here:
        _confirm(job.resume(), as_json)
        return 0
    with progress_bar():
        job.resume(here=True, processes=processes)
    return print_ended(job, as_json)


@click.command()
@json_option
@one_job
def cancel(job: "Job", as_json: bool) -> None:
    """End a job for good, keeping what it has found."""
    job.cancel()
    _confirm(job, as_json)


@click.command()
@click.option("--yes", is_flag=True, help="Do not ask.")
@one_job
def delete(job: "Job", yes: bool) -> int:
    """Remove a job with all its results and solutions."""
    try:
        confirmed = yes or click.confirm(f"Delete job {job.id} and all it has found?", err=True)
    except click.Abort:
        confirmed = False
    if not confirmed:
        click.echo(f"Job {job.id} is kept. --yes deletes it without asking.", err=True)
        return 1
    job.delete()
    say(f"Job {job.id} is deleted.")
    return 0


def _confirm(job: "Job", as_json: bool) -> None:
    if as_json:
        print_json(job.status())
    else:
        say(f"Job {job.id} is {job.state}.")


COMMANDS = (jobs, status, wait, workers, pause, resume, cancel, delete)
