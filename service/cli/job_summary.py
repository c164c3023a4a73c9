"""Printing one job for people: its state, its result and what it has cost."""

from typing import TYPE_CHECKING

import click

from ..jobs.records import Record
from ..jobs.spec import State
from ..render import text
from .output import print_json, printable, say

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


def print_summary(job: Record) -> None:
    stats = job["stats"]
    say(f"Job {job['id']}: {text.title(job)}" + (f" ({job['name']})" if job["name"] else ""))
    for note in job["notes"]:
        say(note)
    if job["state"] != State.DONE:
        say(f"{job['state'].capitalize()} at {job['progress']:.1%}. {text.time_left(job)}".strip())
    if job["waiting_for"]:
        say(f"Waiting for {job['waiting_for']}.")
    click.secho(printable(text.sentence(text.outcome(job))), bold=True)
    figures = [
        text.plural(stats["nodes"], "evaluation" if text.is_experiment(job) else "node", ","),
        f"{text.duration(stats['cpu_seconds'])} CPU",
        f"{text.duration(stats['wall_seconds'])} wall",
        text.plural(stats["workers"], "worker"),
        text.plural(stats["pieces"], "piece"),
    ]
    if stats["pieces"]:
        say(", ".join(figures + [f"{stats['retries']} retried"] * bool(stats["retries"])))
    if job["error"]:
        for line in job["error"].splitlines():
            say(line)
        say(f"Once that is mended, `vuelta resume {job['id']}` tries again.")


def _print_answer(job: "Job", status: Record) -> None:
    """The one solution that was asked for, or else the command that shows the results."""
    result = status["result"]
    if text.is_experiment(status):
        say(f"For statistics: vuelta stats {job.id}")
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
