"""Users' searches with a memo key or a statistic, beside C and `functools.cache`."""

import os
import time
from functools import cache, partial

from .baselines.counted import rows_of_kings
from .bench import measure, row
from .plugins import BASELINES, HEADINGS, in_turn


def _cached_kings(n):
    began, rows = time.process_time(), rows_of_kings(n)

    @cache
    def count(depth, above):
        if depth == n:
            return 1
        attacked = above | above << 1 | above >> 1
        return sum([count(depth + 1, row) for row in rows if not row & attacked])

    return count(0, 0), time.process_time() - began


def _in_c(program, n):
    measured = measure([program, n])
    return int(measured.output), measured.cpu


def _in_vuelta(bench, name, n):
    job = bench.job(name, n, "-j", 1)
    return job["result"]["count"], job["stats"]["cpu_seconds"]


def _compare(title, ours, theirs, rounds=5):
    """Time two functions that each return a count and their seconds. The counts must agree."""
    counts = set()

    def seconds(action):
        count, taken = action()
        counts.add(count % 2**128)  # The C program wraps there.
        return taken

    in_turn(title, partial(seconds, ours), partial(seconds, theirs), rounds)
    assert len(counts) == 1, counts


def counting(bench):
    os.environ["VUELTA_PLUGINS"] = str(BASELINES / "counted.py")
    vuelta = partial(partial, _in_vuelta, bench)
    row(*HEADINGS)
    _compare(
        "kings 14, plain, beside functools.cache",
        vuelta("kings-plain", 14),
        partial(_cached_kings, 14),
    )
    for name, n, flags in (
        ("kings-rows", 16, ["-DROWS"]),
        ("kings-rows", 20, ["-DROWS"]),
        ("kings-cells", 16, ["-DCELLS"]),
        ("kings-cells", 20, ["-DCELLS"]),
        ("strangers", 20, []),
    ):
        program = bench.folder / name
        measure(["cc", "-O3", "-march=native", *flags, "-o", program, BASELINES / "memo.c"])
        _compare(f"{name} {n}, beside C", vuelta(name, n), partial(_in_c, program, n))
    _compare(
        "walks 19 by their end, beside no statistic",
        vuelta("walks-by-end", 19),
        vuelta("walks", 19),
    )


def two_memos(bench):
    """Each process fills a memo of its own, so a second should at least cost nothing."""
    os.environ["VUELTA_PLUGINS"] = str(BASELINES / "counted.py")

    def waited(name, n, processes):
        job = bench.job(name, n, "-j", processes)
        return job["result"]["count"], job["stats"]["wall_seconds"]

    row(*HEADINGS)
    for name, n in (("kings-plain", 18), ("strangers", 21)):
        two, one = (partial(waited, name, n, processes) for processes in (2, 1))
        _compare(f"{name} {n}, on two processes beside one", two, one, rounds=3)


SECTIONS = {"counting": counting, "two-memos": two_memos}
