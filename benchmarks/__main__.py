"""Measure Vuelta through its command line, beside its peers. Run it on a quiet machine.

A peer's command is a template, and one name may be given several, of which the quickest counts:

    --peer 'queens=PROGRAM {n}'                    timed whole
    --peer 'knight-paths=PROGRAM {rows} {columns}' timed whole
    --peer 'knight-cycles=PROGRAM {rows} {columns}' timed whole
    --peer 'sudoku=PROGRAM {file}'                 prints its CPU seconds
    --peer 'knapsack=PROGRAM {file}'               prints JSON with cpu_seconds
    --peer 'cover=PROGRAM < {file}'                timed whole, and prints the count
    --peer 'cover-first=PROGRAM < {file}'          the same, and stops at "1 solution"
    --peer 'sudoku-file=PROGRAM < {file}'          timed from start to finish
    --peer 'release=PATH/bin/vuelta'               another installation of Vuelta

The sudoku, knapsack, exact-cover and TSPLIB files are found through VUELTA_CORPUS.
"""

import argparse
import logging
import tempfile
from collections import defaultdict
from pathlib import Path

from . import (
    calibration,
    commits,
    constraint_models,
    counting,
    covers,
    famous,
    forecasts,
    kernels,
    overheads,
    plugins,
    programs,
    questions,
    queues,
    sharing,
    studies,
    waiting,
)
from .bench import Bench

SECTIONS = {
    name: section
    for module in (
        waiting,
        questions,
        kernels,
        covers,
        famous,
        plugins,
        counting,
        programs,
        constraint_models,
        studies,
        overheads,
        queues,
        sharing,
        forecasts,
        calibration,
        commits,
    )
    for name, section in module.SECTIONS.items()
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    logging.getLogger("vuelta").setLevel(logging.ERROR)
    peers = defaultdict(list)
    for name, _, command in (peer.partition("=") for peer in arguments.peer):
        peers[name].append(command)
    for name in arguments.sections or SECTIONS:
        print(f"\n## {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            SECTIONS[name](Bench(Path(folder), peers))


if __name__ == "__main__":
    main()
