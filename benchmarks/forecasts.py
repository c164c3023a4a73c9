"""How well the time left foretells what then happens."""

import os
import time

from tests.cluster import Command
from tests.servers import until
from vuelta.service import Client

from .bench import ROOT, row

LAST_SECONDS = 10
"""Nearer to the end than this, the slices under way are much of what is left."""


def time_left(bench):
    row(
        "job",
        "seconds",
        "never goes back",
        "time left over true: least, most",
        f"the same until {LAST_SECONDS} s are left",
    )
    os.environ["VUELTA_PLUGINS"] = str(ROOT / "examples/langford_compiled.py")
    command, client = Command(bench.folder), Client()
    for words in ("queens 20", "queens 18 --strategy vector", "langford-compiled 15", "knight 7"):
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


SECTIONS = {"time-left": time_left}
