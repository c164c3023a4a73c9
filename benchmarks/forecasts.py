"""How well `estimate` and the time left foretell what then happens."""

import json
import time

from tests.cluster import Command
from tests.servers import until
from vuelta.service import Client
from vuelta.service.problems import registry

from .bench import row

LAST_SECONDS = 10
"""Nearer to the end than this, the slices under way are much of what is left."""


def estimates(bench):
    row("job", "estimated", "taken", "ratio")
    for words in ("queens 17", "queens 18", "magic 5", "knight 6", "knight 6 --strategy guided"):
        taken = bench.in_slices(*words.split(), repeats=1)
        estimated = _estimate(bench, words)["cpu_seconds"]
        row(words, estimated, taken, estimated / taken)
    published, _ = registry.get("queens").published({"n": 20})
    row(
        "solutions of queens 20, estimated over published",
        *(_estimate(bench, "queens 20")["solutions"] / published for _ in range(5)),
    )


def _estimate(bench, words):
    return json.loads(bench.vuelta("estimate", *words.split(), "--json").output)


def time_left(bench):
    row(
        "job",
        "seconds",
        "never goes back",
        "time left over true: least, most",
        f"the same until {LAST_SECONDS} s are left",
    )
    command, client = Command(bench.folder), Client()
    for words in ("queens 20", "queens 18 --strategy vector", "langford-compiled 15"):
        before = len(client.jobs())
        run, seen = command.start("run", *words.split()), []
        job = until(lambda before=before: client.jobs()[before:])[0]
        while (shown := job.status())["state"] != "done" and run.poll() is None:
            seen.append((time.monotonic(), shown["progress"], shown["seconds_left"]))
            time.sleep(0.5)
        end = time.monotonic()
        run.wait()
        progress = [share for _, share, _ in seen]
        later = [(end - at, left) for at, share, left in seen if share >= 0.2 and left is not None]
        spans = (
            [left / true for true, left in later if true >= least] for least in (1, LAST_SECONDS)
        )
        ranges = (f"{min(ratios):.2f}, {max(ratios):.2f}" if ratios else "-" for ratios in spans)
        row(words, end - seen[0][0], progress == sorted(progress), *ranges)


SECTIONS = {"estimates": estimates, "time-left": time_left}
