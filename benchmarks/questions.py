"""Questions to ten million solutions of 16 queens, beside the same put to the view in SQL."""

import subprocess
import time
from contextlib import closing

from vuelta.service import Client

from .bench import row
from .waiting import ROUNDS, databases, span

SIZE = 10**7
SAMPLE = {"sample": 100, "partial": True}


def _seconds(action):
    began = time.perf_counter()
    return action(), time.perf_counter() - began


def _in_sql(client, query):
    with client._database.read() as connection:
        return [tuple(each) for each in connection.exec_driver_sql(query)]


def _beside(title, ours, theirs, *, same=True):
    """Both run in this process and in turn, so neither pays for starting."""
    rounds = [(_seconds(ours), _seconds(theirs)) for _ in range(ROUNDS)]
    assert not same or all(a[0] == b[0] for a, b in rounds)
    figures = [(a[1], b[1], a[1] / b[1]) for a, b in rounds]
    row(title, *map(span, zip(*figures, strict=True)))


def _questions(client):
    job = client.job("last")
    r1, r8, r13 = (f"CAST(cells ->> {at} AS INTEGER)" for at in (0, 7, 12))
    rows = f"FROM solutions WHERE job_id = {job.id}"
    for where, sql in ("r8=8", f"{r8} = 8"), ("abs(r1-r13)>4", f"abs({r1} - {r13}) > 4"):
        _beside(
            f"count {where}, beside the view",
            lambda where=where: [(job.count_solutions(where, partial=True),)],
            lambda sql=sql: _in_sql(client, f"SELECT count(*) {rows} AND {sql}"),
        )
    _beside(
        "group by r8, beside the view",
        lambda: [tuple(each.values()) for each in job.group_solutions("r8", partial=True)],
        lambda: _in_sql(client, f"SELECT {r8}, count(*) {rows} GROUP BY 1 ORDER BY 1"),
    )
    for where in (), ["r8=8"]:
        _beside(
            f"a sample of {where or 'all'}, beside their count",
            lambda where=where: job.solutions(where, **SAMPLE),
            lambda where=where: job.count_solutions(where, partial=True),
            same=False,
        )


def ten_million(bench):
    """PostgreSQL is vacuumed first, as it would be a minute later, which helps the view most."""
    commands = (
        "solutions last --partial --count --where r8c8",
        "solutions last --partial --format csv",
        f"solutions last --partial -o {bench.folder / 'a.parquet'}",
    )
    for name, new in databases(bench):
        new()
        bench.job("queens", 6, "--find", "all")
        stored = bench.vuelta("run", "queens", 16, "--limit", SIZE, "--keep", SIZE)
        row(name, "storing", f"{stored.wall:.3g} s, {stored.megabytes:.0f} MB")
        with closing(Client()) as client:
            if name == "PostgreSQL":
                with client._database.single() as connection:
                    connection.exec_driver_sql("VACUUM ANALYZE solution")
            _questions(client)
        for words in commands:
            measured = bench.vuelta(*words.split(), output=subprocess.DEVNULL)
            row(
                words.replace(str(bench.folder), ""),
                f"{measured.wall:.3g} s, {measured.megabytes:.0f} MB",
            )


SECTIONS = {"ten-million": ten_million}
