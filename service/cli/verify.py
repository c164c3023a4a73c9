"""Commands that examine a problem or a job without adding to its results."""

import json
import logging
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from ..render import text
from ..verify import checks
from . import job_summary
from .options import LARGEST, format_options, json_option, one_job, processes_option
from .output import Record, print_json, print_records, printable, say
from .problem_commands import problem_command

if TYPE_CHECKING:
    from ..api.job import Job
    from ..jobs.plans import Plan

log = logging.getLogger("vuelta")


@click.command()
@format_options
def problems(format: str) -> None:
    """List the problems, your own included."""
    from ..problems import registry

    def row(name: str) -> Record:
        problem = registry.get(name)
        ways = {key: getattr(problem, key, ()) for key in ("finds", "strategies")}
        shown = {} if format == "table" else {key: list(value) for key, value in ways.items()}
        kind = "search" if ways["finds"] else "seeded"
        return {"name": name, "kind": kind, "summary": registry.summary(problem), **shown}

    print_records(map(row, registry.names()), format)


@problem_command()
@click.option("--seconds", default=3.0, metavar="S", help="How long to probe. Default: 3.")
@json_option
def estimate(problem: str, options: Record, seconds: float, as_json: bool) -> None:
    """Predict a search's nodes, solutions and CPU time, by random probes of its tree.

    \b
      vuelta estimate queens 20
    """
    from ..stats import estimates

    found = estimates.estimate(_plan(problem, options), seconds)
    if as_json:
        print_json(found)
        return
    count = text.number if found["exact"] else text.roughly
    for key, name, show in (
        ("nodes", "Nodes", count),
        ("solutions", "Solutions", count),
        ("cpu_seconds", "CPU time", text.duration),
    ):
        ends = "" if found["exact"] else f" ({text.interval(found[f'{key}_interval'], show)})"
        say(f"{name:10} " + ("unknown" if found[key] is None else show(found[key]) + ends))
    method = f"From {found['probes']:,} probes, with 95% intervals."
    for note in [
        "It is small enough to have been run." if found["exact"] else method,
        *found["notes"],
    ]:
        say(note)


@problem_command()
@click.option(
    "--max-nodes",
    type=click.IntRange(1, LARGEST),
    default=1000,
    metavar="N",
    help="Stop after so many moves. Default: 1000.",
)
@click.option(
    "--format",
    type=click.Choice(["tree", "jsonl", "dot", "json", "csv"]),
    default="tree",
    help="Default: tree.",
)
@json_option
def trace(problem: str, options: Record, max_nodes: int, format: str, as_json: bool) -> None:
    """Print the textbook tree of a search, node by node.

    \b
      vuelta trace queens 4 --find first
      vuelta trace queens 4 --format dot | dot -Tsvg > tree.svg
    """
    from ..jobs import trace

    nodes = trace.trace(_plan(problem, options, strategy="textbook"))
    shown = islice(nodes, max_nodes + 1)
    if as_json or format not in ("tree", "dot"):
        print_records(shown, "json" if as_json else format)
    else:
        (_print_tree if format == "tree" else _print_dot)(shown)
    if next(nodes, None):
        log.warning("cut after %d nodes: --max-nodes shows more", max_nodes)


def _print_tree(nodes: Iterable[Record]) -> None:
    for node in nodes:
        end = "  solution" if node["solution"] else "  dead end" if node["dead_end"] else ""
        say(f"{'  ' * node['depth']}{node['move'] or 'root'}  {node['state']}".rstrip() + end)


def _print_dot(nodes: Iterable[Record]) -> None:
    def quoted(text: str) -> str:
        return json.dumps(printable(text).replace("&", "&amp;"), ensure_ascii=False)

    print('digraph search {\n  node [shape=box, style="rounded,filled", fillcolor=white];')
    for node in nodes:
        fill = "palegreen" if node["solution"] else "mistyrose" if node["dead_end"] else "white"
        print(f"  {node['node']} [label={quoted(node['state'] or 'root')}, fillcolor={fill}];")
        if node["depth"]:
            print(f"  {node['parent']} -> {node['node']} [label={quoted(node['move'])}];")
    print("}")


@problem_command("check-problem")
@json_option
def check_problem(problem: str, options: Record, as_json: bool) -> int:
    """Confirm, on a small size, that a problem gives the same answers sliced and unsliced.

    \b
      VUELTA_PLUGINS=langford.py vuelta check-problem langford 7
    """
    from ..verify import check_problem

    return _conclude(check_problem.rehearse(_plan(problem, options, find="all")), as_json)


@click.command()
@click.option(
    "--recount", is_flag=True, help="Also count again, as a new job, by another algorithm."
)
@processes_option
@json_option
@one_job
def verify(job: "Job", recount: bool, processes: int | None, as_json: bool) -> int:
    """Audit a finished job. Exit 1 on any mismatch.

    A recount runs here, and any workers that are alive take part.
    """
    found = job.verify()
    if recount and job.state == "done":
        found.append(_recount(job, processes))
    return _conclude(found, as_json)


def _recount(job: "Job", processes: int | None) -> checks.Check:
    from ..verify import recount

    plan = recount.plan_recount(job._database, job.id)
    if not plan:
        return checks.skipped("recount", "the stored solution is its own proof")
    with job._client._leash(processes) as worker:
        again = job._client._store(plan, f"recount of job {job.id}")
        job_summary.work(again, worker)
    return recount.compare(job._database, job.id, again.id)


def _conclude(found: list[checks.Check], as_json: bool) -> int:
    if as_json:
        print_json({"ok": checks.passed(found), "checks": found})
    else:
        print_records(found, "table")
    return int(not checks.passed(found))


def _plan(problem: str, options: Record, **search_defaults: Any) -> "Plan":
    """For the commands whose kernels run in this process."""
    from ..jobs.plans import plan
    from ..problems import registry
    from ..problems.contract import clock
    from ..problems.contract.problem import Search

    def announce() -> None:
        clock.on_compile = lambda: None
        log.warning(clock.COMPILING)

    clock.on_compile = announce
    defaults = search_defaults if isinstance(registry.get(problem), Search) else {}
    return plan(problem, defaults | options)


COMMANDS = (problems, estimate, trace, check_problem, verify)
