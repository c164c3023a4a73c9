"""The commands that look at a problem and store nothing: `problems`, `estimate` and `trace`."""

from collections.abc import Iterable
from itertools import islice

import click

from ..api.problems import estimate_search, list_problems, trace_search
from ..compact_json import compact_unicode
from ..errors import InputError
from ..jobs.records import Record
from ..render import text
from .options import LARGEST, connection_options, format_options, json_option
from .output import print_json, print_records, say
from .problem_commands import problem_command

TRACED_NODES = 1000


@click.command()
@format_options
@connection_options
def problems(format: str) -> None:
    """List the problems, your own included."""
    rows = list_problems()
    if format == "table":
        rows = [{key: row[key] for key in ("name", "kind", "summary")} for row in rows]
    print_records(rows, format)


@problem_command()
@click.option("--seconds", default=3.0, metavar="S", help="How long to probe. Default: 3.")
@json_option
def estimate(problem: str, options: Record, seconds: float, as_json: bool) -> None:
    """Predict a search's nodes, solutions and CPU time, by random probes of its tree.

    \b
      vuelta estimate queens 20
    """
    found = estimate_search(problem, options, vuelta_seconds=seconds)
    if as_json:
        print_json(found)
        return
    count = text.number if found["exact"] else text.roughly
    for key, name, show in (
        ("nodes", "Nodes", count),
        ("solutions", "Solutions", count),
        ("cpu_seconds", "CPU time", text.duration),
    ):
        shown = text.estimated(found[key], found[f"{key}_interval"], show)
        if key == "nodes" and found["nodes_interval"] == [found[key]] * 2:
            shown = text.number(found[key])
        say(f"{name:10} {show(found[key]) if found['exact'] else shown}")
    method = f"From {text.plural(found['probes'], 'probe', ',')}, with 95% confidence."
    say("It is small enough to have been run." if found["exact"] else method)
    for note in found["notes"]:
        say(note)


@problem_command()
@click.option(
    "--max-nodes",
    type=click.IntRange(1, LARGEST),
    metavar="N",
    help=f"Stop after so many moves. Default: {TRACED_NODES}.",
)
@click.option(
    "--format",
    type=click.Choice(["tree", "jsonl", "dot", "json", "csv"]),
    default="tree",
    help="Default: tree.",
)
@json_option
def trace(problem: str, options: Record, max_nodes: int | None, format: str, as_json: bool) -> None:
    """Print the textbook tree of a search, node by node.

    \b
      vuelta trace queens 4 --find first
      vuelta trace queens 4 --format dot | dot -Tsvg > tree.svg
    """
    nodes = trace_search(problem, options)
    format, most = "json" if as_json else format, max_nodes or TRACED_NODES
    shown: Iterable[Record] = islice(nodes, most + 1)
    if format != "tree" and not max_nodes:  # A program would take the first nodes for all.
        shown = list(shown)
        if next(nodes, None):
            raise InputError(f"the tree has over {most} nodes: say how many with --max-nodes")
    if format == "tree":
        _print_tree(shown)
    elif format == "dot":
        _print_dot(shown)
    else:
        print_records(shown, format)
    if next(nodes, None):
        cut = f"cut after {most} nodes: --max-nodes shows more"
        click.echo(cut, err=format != "tree")


def _print_tree(nodes: Iterable[Record]) -> None:
    for node in nodes:
        end = "  solution" if node["solution"] else "  dead end" if node["dead_end"] else ""
        say(f"{'  ' * node['depth']}{node['move'] or 'root'}  {node['state']}".rstrip() + end)


def _print_dot(nodes: Iterable[Record]) -> None:
    def quoted(label: str) -> str:
        return compact_unicode(text.printable(label).replace("&", "&amp;"))

    print('digraph search {\n  node [shape=box, style="rounded,filled", fillcolor=white];')
    for node in nodes:
        fill = "palegreen" if node["solution"] else "mistyrose" if node["dead_end"] else "white"
        print(f"  {node['node']} [label={quoted(node['state'] or 'root')}, fillcolor={fill}];")
        if node["depth"]:
            print(f"  {node['parent']} -> {node['node']} [label={quoted(node['move'])}];")
    print("}")


COMMANDS = (problems, estimate, trace)
