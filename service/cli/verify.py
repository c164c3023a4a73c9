"""The commands that check a problem or a job: `check-problem` and `verify`."""

from typing import TYPE_CHECKING

import click

from ..api.problems import check_problem
from ..jobs.records import Record
from .job_display import progress_bar
from .options import NATURAL, json_option, one_job, processes_option
from .output import print_json, print_records
from .problem_commands import problem_command

if TYPE_CHECKING:
    from ..api.job import Job


@problem_command("check-problem")
@json_option
def check(problem: str, options: Record, as_json: bool) -> int:
    """Confirm, on a small size, that a problem gives the same answers sliced and unsliced.

    \b
      vuelta check-problem langford.py 7
    """
    return _print_checks(check_problem(problem, options), as_json)


@click.command()
@click.option(
    "--recount", is_flag=True, help="Also count again, as a new job, by another algorithm."
)
@click.option(
    "--sample",
    metavar="SHARE",
    help="Also recount random parts on other workers: 0.1 or 10% of the CPU time.",
)
@click.option(
    "--seed", type=NATURAL, metavar="N", help="Picks the sample's parts. Default: a new one."
)
@processes_option
@json_option
@one_job
def verify(
    job: "Job",
    recount: bool,
    sample: str | None,
    seed: int | None,
    processes: int | None,
    as_json: bool,
) -> int:
    """Audit a finished job. Exit 1 on any mismatch.

    A recount or a sample says what it will cost, and then runs here. Workers that are alive take
    part, but in a sample none gets a part that it has counted.
    """
    with progress_bar():
        checks = job.verify(recount=recount, sample=sample, seed=seed, processes=processes)
    return _print_checks(checks, as_json)


def _print_checks(checks: list[Record], as_json: bool) -> int:
    """Print the checks, and return the exit code."""
    ok = all(row["outcome"] != "mismatch" for row in checks)
    if as_json:
        print_json({"ok": ok, "checks": checks})
    else:
        print_records(checks, "table")
    return 0 if ok else 1


COMMANDS = (check, verify)
