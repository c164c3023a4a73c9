"""Counts by a statistic reach every reader, and `verify` notices wrong ones."""

import pytest
from sqlalchemy import text

from tests.cluster import kill_whole
from tests.servers import until
from tests.slicing import new_process, solve, work_at_random
from tests.users.strings import by_arithmetic, counts_of, outcomes
from vuelta.service import Client, InputError

# The sums of n digits, less 3, are from -3 to 2n - 3.
ROWS = {1: [1, 1, 1], 2: [1, 2, 3, 1, 1], 3: [1, 3, 6, 5, 4, 1, 1]}


@pytest.fixture
def rows(strings, client):
    strings("by")
    jobs = client.submit_sweep("mine", n=range(1, 4))
    new_process(client).drain()
    return jobs


def b_file(terms, first=1):
    return "".join(f"{index} {term}\n" for index, term in enumerate(terms, first))


def test_the_command_lists_the_latest_submission(rows, vuelta, client):
    listed = vuelta.json("counts")
    assert listed[0] == {"job": 1, "n": 1, "by": -3, "count": 1, "exact": True}
    assert [row["count"] for row in listed] == [*ROWS[1], *ROWS[2], *ROWS[3]]
    assert vuelta.json("counts", 2) == client.counts(2) == rows[1].counts() == listed[3:8]
    assert vuelta("counts", 1, "--format", "csv").stdout.startswith(
        "job,n,by,count,exact\n1,1,-3,1,"
    )


def test_a_b_file_reads_the_triangle_by_rows(rows, vuelta):
    whole = [*ROWS[1], *ROWS[2], *ROWS[3]]
    for extent in ("-3..last", "-3..2n-3", " -3 .. 2*n-3", "-3..(n(4n-6)+1)/(2n)"):
        assert vuelta("counts", 3, 1, 2, "--format", "bfile", f"--row={extent}").stdout == b_file(
            whole
        )
    padded = vuelta("counts", "1-2", "--format", "bfile", "--row=-4..n", "--first-index", 0).stdout
    assert padded == b_file([0, *ROWS[1], 0, 0, 0, *ROWS[2], 0], 0)


def test_a_b_file_stops_before_a_row_that_is_missing_or_not_exact(rows, vuelta, client):
    missing = vuelta("counts", 1, 3, "--format", "bfile", "--row=-3..last")
    assert (missing.stdout, "row 2, which is missing" in missing.stderr) == (b_file(ROWS[1]), True)
    client.submit("mine", n=2)
    unfinished = vuelta("counts", 1, 3, 4, "--format", "bfile", "--row=-3..last")
    assert unfinished.stdout == b_file(ROWS[1]) and "which is not exact" in unfinished.stderr
    assert len(client.triangle("1-4", row="-3..last")) == 15
    assert len(client.triangle(rows, solve(client, "mine", n=4, limit=2), row="-3..last")) == 15


def test_n_is_refused_where_it_could_mean_two_sizes(strings, client):
    strings("by").edit("    n: int\n", "    n: int\n    m: int\n")
    jobs = [solve(client, "mine", n=1, m=m) for m in (2, 3)]
    with pytest.raises(InputError, match="n could be the parameter n or the size"):
        client.triangle(jobs, row="-3..n")
    assert list(client.triangle(jobs, row="-3..m-3").values()) == [1, 1, 1, 1, 1, 1, 0]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--format bfile", "needs the extent of a row"),
        ("--row 0..n", "go with --format bfile"),
        ("--format bfile --row 0..n", "has a count for total = -3, outside 0..1"),
        ("--format bfile --row 0-n", "--row is such as 0..n"),
        ("--format bfile --row=-3..9**9**9", "is no such end"),
        ("--format bfile --row=-3..k", "has no size k"),
        ("--format bfile --row=-3..99999999999", "over the limit"),
    ],
)
def test_a_b_file_drops_nothing_and_guesses_nothing(rows, vuelta, words, cause):
    assert cause in vuelta("counts", *words.split(), code=2).stderr


def test_jobs_that_are_no_triangle_are_refused(rows, strings, client):
    with pytest.raises(InputError, match="marked @count_by"):
        solve(client, "queens", n=4).counts()
    strings("pair")
    pairs = solve(client, "mine", n=4)
    with pytest.raises(InputError, match="another version counted 1-3"):
        client.triangle(rows, pairs, row="0..last")
    with pytest.raises(InputError, match="pair is a tuple"):
        client.triangle(pairs, row="0..last")


def test_the_view_and_an_export(db, strings, client, tmp_path):
    strings("by weight key")
    job, (solutions, expected) = solve(client, "mine", n=25), by_arithmetic(25, "by weight")
    strings("pair")
    solve(client, "mine", n=1)
    with client._database.read() as connection:
        query = "SELECT by, count_text, exact FROM counts WHERE job_id = 1 ORDER BY position"
        found = [
            (by, int(count), bool(exact)) for by, count, exact in connection.execute(text(query))
        ]
        query = "SELECT by, by_json ->> 0, count FROM counts WHERE job_id = 2 AND position = 3"
        by, first, count = connection.execute(text(query)).one()
        assert connection.scalar(text("SELECT solutions FROM jobs WHERE id = 1")) == solutions
    assert found == [(by, count, True) for by, count in expected.items()]
    assert (by, int(first), count) == (None, 2, 1)

    client.export(job, path=tmp_path / "job.vuelta", with_code=True)
    (imported,) = Client(tmp_path / "other.db").import_jobs(tmp_path / "job.vuelta")
    assert (counts_of(imported), imported.result) == (expected, job.result)
    assert outcomes(imported.verify()).items() >= {("counts", "ok"), ("digest", "ok")}


def test_a_count_past_the_digits_that_python_will_print(plugin, client):
    plugin.add("@count_weight\ndef weigh(self, state): return 10**5000")
    plugin.add("@count_by\ndef first(self, state): return state[0]")
    job = solve(client, "mine", n=3)
    assert (job.result["count"], counts_of(job)) == (2 * 10**5000, {2: 10**5000, 3: 10**5000})


def test_a_count_under_the_wrong_value_is_noticed(strings, client):
    """The total is right, and the job agrees with itself."""
    strings("by weight inner")
    job, process = client.submit("mine", n=4), new_process(client)
    run_slice = process.run_slice

    def faulty(lease):
        result = run_slice(lease)
        for tally in result.tallies.values():
            tally.counts_by = {value + 1: count for value, count in tally.counts_by.items()}
        return result

    process.run_slice = faulty
    process.drain()
    assert "mismatch" not in outcomes(job.verify()).values()
    for row in job.verify(sample=1, recount=True, processes=1)[-2:]:
        assert row["outcome"] == "mismatch" and "the count for " in row["detail"]
    assert not any(row["exact"] for row in job.counts())


def test_a_sample_agrees_where_solutions_lie_above_the_ends_of_pieces(strings, client):
    strings("pair weight inner")
    job = client.submit("mine", n=6)
    work_at_random(client, 3, nodes=10)
    assert job.status()["stats"]["pieces"] > 4
    assert outcomes(job.verify(sample=1, processes=1))["sample"] == "ok"


def test_the_report_has_the_counts(rows, client, tmp_path):
    client.report(rows[2], path=tmp_path / "report.html")
    assert "Counts by total" in (page := (tmp_path / "report.html").read_text())
    assert "<td>-1</td><td>6</td>" in page


def test_counts_are_exact_after_a_worker_is_killed(
    db, strings, vuelta, client, real_redis, monkeypatch
):
    monkeypatch.setenv("VUELTA_BROKER", real_redis.url)
    settings = {"VUELTA_SLICE_SECONDS": "0.2", "VUELTA_LEASE_SECONDS": "3"}
    (gate := vuelta.folder / "slow").touch()
    wait = (
        f"        __import__('os').path.exists({str(gate)!r}) and __import__('time').sleep(0.01)\n"
    )
    strings("by weight key").edit("        state[0] += 1\n", f"        state[0] += 1\n{wait}")
    job = client.submit("mine", n=25)
    workers = [vuelta.start("worker", "-j", 1, **settings) for _ in range(2)]
    until(lambda: (stats := job.status()["stats"])["workers"] == 2 and stats["slices"] > 6)
    kill_whole(workers[0])
    gate.unlink()
    assert counts_of(job.wait(120)) == by_arithmetic(25, "by weight")[1]
    assert job.result["exact"]
