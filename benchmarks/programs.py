"""A program in parts, beside GNU parallel, from start to finish on all cores.

It needs `nauty-geng` and `parallel`.
"""

import json
import re
import sys
from statistics import median

from .bench import measure, row
from .plugins import HEADINGS, in_turn

GRAPHS = {10: 12_005_168, 11: 1_018_997_864}
COUNT = r"(\d+) graphs generated"
EMPTY_COMMAND = """
from vuelta.service.plugins import Command

class Empty(Command):
    name = "empty"

    def argv(self, options, seed):
        return ["echo", seed]
"""


def _in_vuelta(bench, parts, how, words, right):
    measured = bench.vuelta(
        "run", "program", "--parts", parts, "--count", how, "--json", "--", *words
    )
    assert json.loads(measured.output)["result"]["count"] == right
    return measured


def _in_parallel(parts, command, right):
    measured = measure(f"seq 0 {parts - 1} | parallel --will-cite {command} 2>&1")
    assert sum(map(int, re.findall(COUNT, measured.output))) == right
    return measured.wall


def programs(bench):
    row(*HEADINGS)
    in_turn(
        "10,000 parts that do nothing",
        lambda: _in_vuelta(bench, 10_000, "lines", ["true", "{part}"], 0).wall,
        lambda: _in_parallel(10_000, "true {}", 0),
        rounds=3,
    )
    for n in GRAPHS:
        words = ["nauty-geng", "-u", n, "{part}/{parts}"]
        in_turn(
            f"geng -u {n} in 256 parts",
            lambda n=n, words=words: _in_vuelta(bench, 256, COUNT, words, GRAPHS[n]).wall,
            lambda n=n: _in_parallel(256, f"nauty-geng -u {n} {{}}/256", GRAPHS[n]),
            rounds=3,
        )


def program_costs(bench):
    """Measure what a run is charged, and the memory of a part that prints very much."""
    (plugin := bench.folder / "empty.py").write_text(EMPTY_COMMAND)
    bench.job(plugin, "--seeds", "1-200")
    runs = json.loads(bench.vuelta("results", "last", "--json").output)
    row("ms charged to a Command's run of echo", 1000 * median(it["cpu_seconds"] for it in runs))
    row("lines printed", "seconds", "MB of the largest process")
    for lines in (10**5, 10**8):
        program = (
            f"import sys; [sys.stdout.write('a line\\n' * 10**5) for _ in range({lines // 10**5})]"
        )
        measured = _in_vuelta(bench, 1, "lines", [sys.executable, "-c", program], lines)
        row(lines, measured.wall, measured.megabytes)


SECTIONS = {"programs": programs, "program-costs": program_costs}
