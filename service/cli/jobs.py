"""The commands that list, watch, pause, resume, cancel and delete jobs, and that list workers."""

import time
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..jobs.spec import State
from ..render import tables, text
from .code import ask_for_trust
from .job_display import print_ended, print_statuses, print_summary, progress_bar, watch
from .options import (
    NATURAL,
    Duration,
    client,
    connection_options,
    format_options,
    json_option,
    many_jobs,
    names_several,
    one_job,
    own_jobs,
    processes_option,
)
from .output import FOR_PEOPLE, confirm, print_as_they_come, print_json, print_records, say, warn

if TYPE_CHECKING:
    from ..api.job import Job


@click.command()
@click.option("--problem", metavar="NAME", help="Only jobs of this problem.")
@click.option(
    "--state", type=click.Choice([state.value for state in State]), help="Only jobs in this state."
)
@click.option("--name", metavar="TEXT", help="Only jobs with this in their name.")
@click.option("--owner", metavar="NAME", help="Only this owner's jobs.")
@click.option("--limit", type=NATURAL, metavar="N", help="Only the latest so many.")
@click.option("--follow", is_flag=True, help="Then print a line whenever a job changes its state.")
@format_options
@connection_options
def jobs(format: str, follow: bool, **filters: Any) -> None:
    """List jobs, oldest first.

    \b
      vuelta jobs --owner maths --state running
      vuelta jobs --follow --limit 0
    """
    if not follow:
        shown = client().iter_statuses(**filters)
        print_records(map(tables.job_row, shown) if format in FOR_PEOPLE else shown, format, ["id"])
    elif format == "table":
        for job in client().follow(**filters):
            print(time.strftime("%H:%M:%S"), text.printable(text.state_change(job)), flush=True)
    elif format in FOR_PEOPLE:
        raise click.UsageError(f"--follow does not go with --format {format}.")
    else:
        print_as_they_come(client().follow(**filters), format)


@click.command()
@json_option
@one_job
def status(job: "Job", as_json: bool) -> None:
    """Show a job: its progress, its result so far and what it has cost."""
    if as_json:
        print_json(job.status())
    else:
        print_summary(job.status())


@click.command()
@click.option(
    "--timeout", type=click.FloatRange(0), metavar="S", help="Give up after so many seconds."
)
@json_option
@many_jobs
def wait(jobs: list["Job"], timeout: float | None, as_json: bool) -> int:
    """Follow jobs to their end. Ctrl-C only stops the watching."""
    watch(jobs, timeout)
    return print_ended(jobs, as_json, several=names_several())


@click.command()
@click.option("--all", "everyone", is_flag=True, help="Also those that have left.")
@format_options
@connection_options
def workers(everyone: bool, format: str) -> None:
    """List the workers that are alive."""
    rows = client().workers(everyone=everyone)
    print_records(rows, format, ["id"])
    if not rows and format == "table":
        warn("No worker is alive: `vuelta worker` starts one.")


@click.command()
@json_option
@own_jobs
def pause(jobs: list["Job"], as_json: bool) -> None:
    """Stop jobs at their next checkpoint, until they are resumed."""
    for job in jobs:
        with _passing_over_ended():
            job.pause()
    _print_states(jobs, as_json)


@click.command()
@click.option("--here", is_flag=True, help="Also work on it here, as `run` does.")
@click.option("--restart", is_flag=True, help="Drop its work, and start again with the new code.")
@click.option("--keep-work", is_flag=True, help="Keep its work, and go on with the new code.")
@click.option(
    "--problem", metavar="FILE", help="The new code. Default: the file that was submitted."
)
@click.option("--trust", is_flag=True, help="Show the code of another key's job, ask, and sign it.")
@click.option("--failed", is_flag=True, help="Run its failed seeds again, even if it is done.")
@click.option("--precision", metavar="SHARE", help="Refine an estimate, even if it is done.")
@click.option("--max-cpu", type=Duration(), help="Its budget of CPU time from now on.")
@processes_option
@json_option
@own_jobs
def resume(jobs: list["Job"], here: bool, trust: bool, as_json: bool, **options: Any) -> int:
    """Go on with paused, interrupted or failed jobs.

    A plug-in's job keeps the code that it was submitted with. A failed job that has no work to
    lose takes mended code by itself, and so does --failed.
    """
    with progress_bar():
        client().resume(*jobs, here=here, trust=trust and ask_for_trust, **options)
    if here:
        return print_ended(jobs, as_json, several=names_several())
    _print_states(jobs, as_json)
    return 0


@click.command()
@json_option
@own_jobs
def cancel(jobs: list["Job"], as_json: bool) -> None:
    """End jobs for good, keeping what they have found."""
    for job in jobs:
        with _passing_over_ended():
            job.cancel()
    _print_states(jobs, as_json)


@click.command()
@click.option("--yes", is_flag=True, help="Do not ask.")
@own_jobs
def delete(jobs: list["Job"], yes: bool) -> int:
    """Remove jobs with all their results and solutions. `compact` then frees their space."""
    ids = text.job_list([job.id for job in jobs])
    which, are, they_have = f"job {ids}", "is", "it has"
    if len(jobs) > 1:
        which, are, they_have = f"jobs {ids}", "are", "they have"
    if not yes and (others := _other_owners(jobs)):
        warn(f"Not all of that is yours: there are jobs of {others}.")
    if not (yes or confirm(f"Delete {which} and all {they_have} found?")):
        warn(f"{text.sentence(which)} {are} kept. --yes deletes without asking.")
        return 1
    for job in jobs:
        job.delete()
        say(f"Job {job.id} is deleted.")
    return 0


def _other_owners(jobs: list["Job"]) -> str:
    """Name the other owners of these jobs. On a shared database, a mistyped id is someone's job."""
    ids = {job.id for job in jobs}
    others = {row["owner"] for row in client().count_jobs()} - {None, client().owner}
    return ", ".join(
        owner
        for owner in sorted(others)
        if any(job.id in ids for job in client().jobs(owner=owner))
    )


def _passing_over_ended() -> AbstractContextManager[None]:
    """Suppress the error for a job that has already ended, if the command is for several."""
    return suppress(InputError) if names_several() else nullcontext()


def _print_states(jobs: list["Job"], as_json: bool) -> None:
    if as_json:
        print_statuses(jobs, several=names_several())
        return
    for job in jobs:
        say(f"Job {job.id} is {job.state}.")


COMMANDS = (jobs, status, wait, workers, pause, resume, cancel, delete)
