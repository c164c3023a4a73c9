"""Exact cover, as CPU time beside the quickest peer for each file."""

import json
import math
import re
from statistics import geometric_mean, median

from . import cover_problems
from .bench import beside, measure, row

PEER_SECONDS = 20
"""A peer is stopped after this, which then stands for its time."""
MOST_VISITED = 10**9
"""A peer that visits each solution is not tried on more."""


def _peer_seconds(bench, file, count, peer="cover"):
    """A peer counts only if it prints the right count, and is stopped once another has won."""
    times = []
    for template in bench.peers[peer]:
        limit = math.ceil(min(times, default=PEER_SECONDS))
        command = f"ulimit -t {limit}; {template.format(file=file)} 2>&1; true"
        first = measure(command)
        if re.search(rf"\b{count}\b", first.output):
            times.append(median([first.cpu, measure(command).cpu, measure(command).cpu]))
        elif first.cpu > 0.9 * limit:
            times.append(limit)
    return min(times, default=None)


def _compare(bench, files):
    row("file", "tree", "count", "seconds", "peer", "ratio", "start to finish")
    ratios = []
    for file in files:
        ours, whole = bench.in_slices("cover", file), bench.vuelta("run", "cover", file, "--json")
        job = json.loads(whole.output)
        count = job["result"]["count"]
        is_compared = bench.peers["cover"] and count <= MOST_VISITED
        theirs = _peer_seconds(bench, file, count) if is_compared else None
        row(file.stem, job["tree"], count, ours, *beside(ours, theirs), whole.wall)
        ratios += [ours / theirs] if theirs else []
    row("geometric mean", geometric_mean(ratios) if ratios else "-")


def cover(bench):
    _compare(bench, sorted(bench.corpus.glob("cover/*.dlx")) if bench.corpus else ())


def cover_kinds(bench):
    for name, text in cover_problems.all_of_them().items():
        (bench.folder / f"{name}.dlx").write_text(text)
    _compare(bench, sorted(bench.folder.glob("*.dlx")))


def large_covers(bench):
    """Each is run once. A peer's time includes reading the file, and so does our last figure."""
    row("problem", "tree", "CPU in slices", "start to finish", "peer")
    for name, (text, find) in cover_problems.large_ones().items():
        (file := bench.folder / f"{name}.dlx").write_text(text)
        ours = bench.in_slices("cover", file, "--find", find, repeats=1)
        whole = bench.vuelta("run", "cover", file, "--find", find, "--json")
        job, theirs = json.loads(whole.output), None
        if find == "first":
            theirs = _peer_seconds(bench, file, "1 solution", "cover-first")
        row(name, job["tree"], ours, whole.wall, theirs or "-")


SECTIONS = {"cover": cover, "cover-kinds": cover_kinds, "large-covers": large_covers}
