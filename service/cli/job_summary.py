"""Printing one job for people: its state, its result and what it has cost."""

from typing import TYPE_CHECKING

import click

from ..jobs.records import Record
from ..jobs.spec import State
from ..render import tables, text
from .options import client
from .output import print_json, print_records, say

if TYPE_CHECKING:
    from ..api.job import Job


def print_ended(job: "Job", as_json: bool) -> int:
    """Print a job that has ended, with its solution if it looked for one. Give the exit code."""
    status = job.status()
    done = status["state"] == State.DONE
    if as_json:
        print_json(status)
    else:
        print_summary(status)
        if done:
            _print_answer(job, status)
    return int(not done)


def print_all_ended(jobs: list["Job"], as_json: bool) -> int:
    """Print several jobs that have ended, as a table. Give the exit code."""
    statuses = [job.status() for job in jobs]
    if as_json:
        print_json(statuses)
    else:
        print_records(tables.sequence(client().table(*jobs)), "table")
        if failed := [each["id"] for each in statuses if each["error"]]:
            say(f"For the cause of the failure: vuelta status {failed[0]}")
    return int(any(each["state"] != State.DONE for each in statuses))


def print_summary(job: Record) -> None:
    for line in (text.heading(job), *text.remarks(job)):
        say(line)
    click.secho(text.printable(text.sentence(text.outcome(job))), bold=True)
    if cost := text.cost(job):
        say(cost)
    if job["error"]:
        for line in job["error"].splitlines():
            say(line)
        say(f"Once that is mended, `vuelta resume {job['id']}` tries again.")


def _print_answer(job: "Job", status: Record) -> None:
    """The one solution that was asked for, or else the command that shows the results."""
    result = status["result"]
    if text.is_experiment(status):
        say(f"For statistics: vuelta stats {job.id}")
        if result["failed"]:
            say(f"For the errors: vuelta results {job.id}")
            say(f"To try those again: vuelta resume {job.id} --failed --here")
    elif result.get("instances", 1) > 1:
        say(f"For each instance: vuelta results {job.id}")
    elif status["find"] in ("first", "best") and result["stored"]:
        from .pictures import is_long_list, print_pictures

        pictures = list(job.iter_pictures())
        if any(is_long_list(picture) for _, picture in pictures):
            say(f"For its contents: vuelta solutions {job.id}")
        else:
            say()
            print_pictures(pictures)
