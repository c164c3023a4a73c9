"""The commands that start work or a service: `run`, `submit`, `worker` and `serve`."""

from typing import Any

import click

from ..jobs.records import Record
from ..option_names import prefixed
from .job_display import print_ended, print_statuses, progress_bar, watch
from .options import (
    Callback,
    Duration,
    client,
    connection_options,
    json_option,
    new_client,
    processes_option,
    start_local_worker,
)
from .problem_commands import problem_command


def _job_options(callback: Callback) -> Callback:
    name = click.option("--name", metavar="TEXT", help="A name to find the job by.")
    priority = click.option("--priority", default=0, metavar="N", help="Higher goes first.")
    max_cpu = click.option(
        "--max-cpu",
        type=Duration(),
        help="Pause after so much CPU time. Each `resume` grants as much again.",
    )
    return name(priority(max_cpu(json_option(callback))))


def _as_ours(job_options: Record) -> Record:
    """Name Vuelta's options so that none can be taken for a plug-in's."""
    return {prefixed(name): value for name, value in job_options.items()}


@problem_command()
@processes_option
@_job_options
def run(problem: str, options: Record, as_json: bool, **job_options: Any) -> int:
    """Store a job and solve it here. No server is needed.

    Ctrl-C checkpoints and pauses it. A range or a list of sizes makes a job for each.

    \b
      vuelta run queens 14
      vuelta run queens 4-12
      vuelta run magic 4 --find all --given r1c1=1
      vuelta run walks.py 12
    """
    start_local_worker(job_options["processes"])
    is_sweep = bool(client().swept_options(problem, options))
    with progress_bar():
        jobs = client().sweep(problem, options, **_as_ours(job_options))
    return print_ended(jobs, as_json, several=is_sweep)


@problem_command()
@click.option("--wait", is_flag=True, help="Follow the job to its end, and print its result.")
@_job_options
def submit(problem: str, options: Record, wait: bool, as_json: bool, **job_options: Any) -> int:
    """Enqueue a job for the workers, and print its id; or one for each size of a range or a list.

    PROBLEM is a name, or your own FILE.py or FILE.py:NAME, whose code then goes with the job.

    \b
      vuelta submit queens 17 --wait
      vuelta submit walks.py 20
    """
    is_sweep = bool(client().swept_options(problem, options))
    jobs = client().submit_sweep(problem, options, **_as_ours(job_options))
    if wait:
        watch(jobs)
        return print_ended(jobs, as_json, several=is_sweep)
    if as_json:
        print_statuses(jobs, several=is_sweep)
    else:
        print(*(job.id for job in jobs), sep="\n")
    return 0


@click.command()
@processes_option
@click.option("--idle-exit", type=Duration(), help="Leave after so long without work.")
@click.option("--time-limit", type=Duration(), help="Commit and leave after so long in all.")
@connection_options
def worker(**options: Any) -> None:
    """Work on jobs until stopped.

    With a broker this is a Celery worker, and without one it is local processes. SIGTERM, SIGHUP
    or Ctrl-C makes it commit and leave. A DURATION is seconds, or such as 90m, 12h or 2d.

    \b
      vuelta worker --idle-exit 5m --time-limit 12h
    """
    client().become_worker(**options)


@click.command()
@click.option("--host", default="127.0.0.1", metavar="HOST", help="Default: 127.0.0.1.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8765,
    metavar="N",
    help="Default: 8765. With 0, any that is free.",
)
@click.option(
    "--read-only", is_flag=True, help="Forbid pausing, resuming, cancelling and upgrading."
)
@connection_options
def serve(host: str, port: int, read_only: bool) -> None:
    """Serve the dashboard and the HTTP API until stopped.

    Visitors need a token: VUELTA_TOKEN, or else a random one, which is printed in a link.
    """
    from ..web.server import serve

    quick, slow = (new_client(migrate=not read_only) for _ in range(2))
    serve(quick, slow, host, port, read_only=read_only)


COMMANDS = (run, submit, worker, serve)
