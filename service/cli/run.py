"""Commands that start work."""

from typing import Any

import click

from . import job_summary
from .options import Callback, client, connection_options, json_option, processes_option
from .output import print_json
from .problem_commands import problem_command


def _job_options(callback: Callback) -> Callback:
    name = click.option("--name", metavar="TEXT", help="A name to find the job by.")
    priority = click.option("--priority", default=0, metavar="N", help="Higher goes first.")
    return name(priority(json_option(callback)))


@problem_command()
@processes_option
@_job_options
def run(
    problem: str, options: dict[str, Any], processes: int | None, as_json: bool, **job_options: Any
) -> int:
    """Store a job and solve it here. No server is needed.

    Ctrl-C checkpoints and pauses it.

    \b
      vuelta run queens 14
      vuelta run magic 4 --find all --given r1c1=1
    """
    here = client()
    with here._leash(processes) as worker:
        from ..jobs.plans import plan

        job = here._store(plan(problem, options), **job_options)
        job_summary.work(job, worker)
        return job_summary.conclude(job, as_json)


@problem_command()
@click.option("--wait", is_flag=True, help="Follow the job to its end, and print its result.")
@_job_options
def submit(
    problem: str, options: dict[str, Any], wait: bool, as_json: bool, **job_options: Any
) -> int:
    """Enqueue a job for the workers, and print its id.

    \b
      vuelta submit queens 17 --wait
    """
    job = client().submit(problem, **options, **job_options)
    if wait:
        job_summary.follow(job)
        return job_summary.conclude(job, as_json)
    print_json(job.status() if as_json else job.id)
    return 0


@click.command()
@processes_option
@connection_options
def worker(processes: int | None) -> None:
    """Work on jobs until stopped.

    With a broker this is a Celery worker, and without one it is local processes. SIGTERM or
    Ctrl-C makes it commit and leave.
    """
    from ..api.local_worker import become_worker

    become_worker(client()._settings, processes)


COMMANDS = (run, submit, worker)
