"""`SplitCommand`, and the reading of a part's count."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.users.conftest import in_a_notebook
from vuelta.service import InputError
from vuelta.service.jobs.results.progress import parts_tell_the_rest
from vuelta.service.plugins.outside.running import ERRORS, OUTPUT, ProgramError
from vuelta.service.plugins.parts.counts import reader_for
from vuelta.service.plugins.parts.output import Output

NUMBERS = """
class Mine(SplitCommand):
    name, options, count = "mine", Size, "lines"

    def parts(self, options):
        return 5

    def argv(self, options, part, parts):
        return ["seq", part, parts, options.n]

    def solution(self, options, line):
        return list(divmod(int(line), 10))
"""
PRINTING = """
class Mine(SplitCommand):
    name = "mine"

    def parts(self, options):
        return LINES

    def argv(self, options, part, parts):
        return ["echo", part]
"""
GRAPHS = r"(\d+) graphs"


def read(how, *chunks):
    chunks = [each if isinstance(each, tuple) else (OUTPUT, each) for each in chunks]
    return reader_for(how)(Output(((stream, it.encode()) for stream, it in chunks), None))


@pytest.mark.parametrize(
    ("how", "text", "count"),
    [
        ("lines", "", 0),
        ("lines", "a\n\nb", 3),
        ("LAST", "7\n 12 \r\n\n", 12),
        ("last", '{"count": 3, "seconds": 0.5}', 3),
        (GRAPHS, ">Z 12 graphs in 0.5 sec\n", 12),
        (GRAPHS, "n=10 125 graphs", 125),
        (GRAPHS, "done...12 graphs", 12),
        (r"([\d,]+) graphs", "1,018,997,864 graphs", 1018997864),
        (r"^\d+,(\d+),\d+$", "3,125,17", 125),
        (r"total (\d+)$", "total 5\r\n", 5),
        (r"total (\d+)", "total 5. Bye", 5),
    ],
)
def test_a_count_is_read(how, text, count):
    assert read(how, text).total == count


@pytest.mark.parametrize(
    ("how", "text", "cause"),
    [
        *(
            (GRAPHS, f"{it} graphs", "a piece")
            for it in ("1,018,864", "1.5", "1e9", "1e+09", "-3", "1 018 864", "1_000", "1'000")
        ),
        *(
            (r"total (\d+)", f"total {it}", "a piece")
            for it in ("1,018", "2.5", "1e9", "12k", "1 018")
        ),
        (r"total (\d+)", "total 12 345, in 3 s", "a piece"),
        (GRAPHS, "(12 345 graphs)", "a piece"),
        (r"total (\d+)\D", "total 1,018", "a piece"),
        (r"\D(\d+) graphs", "1,864 graphs", "a piece"),
        (r"total (\d+)\.", "total 1.5e9", "a piece"),
        (r"total (\d+)", "total 0x1F", "a piece"),
        (r"(\d+)$", "n,-5", "a piece"),
        (r"(\d\d) graphs", "123 graphs", "a piece"),
        (r".*(\d+) graphs", "123 graphs", "a piece"),
        (r".*?,?(\d+) graphs", "1,018,864 graphs", "a piece"),
        (r"([\d.]+) graphs", "1.000 graphs", "no whole number"),
        (r"([\d,]+) graphs", "1,00 graphs", "no whole number"),
        (GRAPHS, "1 graphs, 1 graphs", "two counts"),
        (GRAPHS, "none", "no line that matches"),
        *(
            ("last", it, "count")
            for it in ("", "1,000", "3 4", "-1", "1.0", "1e3", "true", '"3"', "{}")
        ),
        ("last", '{"count": 3, "by": {"1": 2}}', "adds up to 2"),
        ("last", '{"count": 2, "by": {"1": 1, "01": 1}}', "twice"),
        ("last", '{"count": 1, "by": {"1": 5, "1": 1}}', "twice"),
        ("last", '{"count": 2, "by": {"a": 2}}', "integers must stand"),
        ("last", '{"count": 2, "by": [1, 1]}', "not of the form"),
    ],
)
def test_anything_but_one_whole_count_fails(how, text, cause):
    with pytest.raises(ProgramError, match=cause):
        read(how, text)


@given(st.lists(st.integers(0, 30), max_size=6))
def test_where_the_output_is_cut_makes_no_difference(cuts):
    text, ends = "one\r\n\nfound 12345 graphs\n678\n", [0, *sorted(cuts), 99]
    chunks = [
        it for at in range(len(ends) - 1) for it in (text[ends[at] : ends[at + 1]], (ERRORS, "9"))
    ]
    assert [read(how, *chunks).total for how in ("lines", GRAPHS, "last")] == [4, 12345, 678]


def test_a_count_in_each_stream_is_two():
    with pytest.raises(ProgramError, match="two counts"):
        read(GRAPHS, "1 graphs\n", (ERRORS, "1 graphs\n"))


def test_solutions_are_stored_and_queried(db, client, plugin, finish):
    plugin.write(NUMBERS)
    plugin.add("def is_valid(self, options, solution):\n    return solution[1] < 10")
    plugin.add(
        "@solution_property\ndef round(self, options, solution):\n    return not solution[1]"
    )
    job = client.submit("mine", n=999, find="all")
    assert (finish(job)["count"], job.result["stored"]) == (1000, 1000)
    assert [row["solution"] for row in job.solutions(where=["round", "x1<2"])] == [[0, 0], [1, 0]]
    assert {row["check"]: row["outcome"] for row in job.verify()}["solutions"] == "ok"
    assert {row["outcome"] for row in client.check_problem("mine", n=20)} == {"ok"}


@pytest.mark.parametrize(
    ("asked", "count", "stored"),
    [({"keep": 250}, 1000, 250), ({"keep": 0}, 1000, 0), ({"limit": 230}, 230, 230)],
)
def test_only_the_solutions_asked_for_are_kept(client, plugin, finish, asked, count, stored):
    plugin.write(NUMBERS)
    job = client.submit("mine", n=999, **asked)
    assert (finish(job)["count"], job.result["stored"]) == (count, stored)
    assert "mismatch" not in {row["outcome"] for row in job.verify()}


def test_first_is_that_of_the_lowest_part(client, plugin):
    plugin.write(NUMBERS)
    plugin.edit('"lines"', '"solutions"')
    plugin.edit("10))", "10)) if int(line) > 20 and int(line) % 5 > 1 else None")
    assert client.run("mine", n=99, find="first").solutions()[0]["solution"] == [2, 2]


def test_a_part_must_print_the_solutions_that_it_counts(client, plugin):
    plugin.write(NUMBERS)
    plugin.edit("10))", '10)) if line != "7" else None')
    error = client.run("mine", n=9, find="all").status()["error"]
    assert error.startswith("part 2 gave the count 2, and printed 1 solutions")


def test_a_method_that_reads_the_count_cannot_hide_a_failure(client, plugin):
    plugin.write(NUMBERS.replace('"seq", part, parts, options.n', '"sh", "-c", f"exit {part}"'))
    plugin.add("""
        def count(self, options, lines):
            try:
                return len(list(lines))
            except Exception:
                return 0
    """)
    assert "ended with status" in client.run("mine", n=9).status()["error"]


def test_the_output_says_whether_there_is_a_statistic(db, client, plugin, finish):
    lines = ['{"count": 3, "by": {"1": 1, "2": 2}}', "0", '{"count": 5, "by": [[2, 5]]}']
    plugin.write(PRINTING.replace("LINES", repr(lines)))
    finish(job := client.submit("mine"))
    assert [(row["by"], row["count"]) for row in job.counts()] == [(1, 1), (2, 7)]
    checks = {row["check"]: row["outcome"] for row in job.verify(recount=True)}
    assert (checks["counts"], checks["recount"]) == ("ok", "ok")
    plugin.edit("'0'", "'1'")
    assert "some parts give a `by`" in client.run("mine").status()["error"]


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ('["1", "2", "1"]', "parts 0 and 2 have the same"),
        ('"12"', "a list of texts"),
        ("0", "from 1"),
    ],
)
def test_parts_that_would_add_up_wrongly_are_refused(client, plugin, parts, cause):
    plugin.write(PRINTING.replace("LINES", parts))
    with pytest.raises(InputError, match=cause):
        client.submit("mine")


def test_a_divisor_must_be_the_number_of_parts(client, plugin):
    plugin.write(NUMBERS.replace("part, parts, options.n", 'f"{part}/32"'))
    with pytest.raises(InputError, match="the last of 5 parts is run as 4/32"):
        client.submit("mine", n=1)


def test_a_notebooks_class_runs(client):
    assert client.run(in_a_notebook(PRINTING.replace("LINES", "5"))["Mine"]).result["count"] == 10


@pytest.mark.parametrize(
    ("done", "working", "running", "tells"),
    [
        ([10, 30, 20, 50, 10, 25], 2, 60, True),
        ([10, 30, 20], 1, 1, False),
        ([10, 30, 20, 50, 10, 25], 50, 60, False),
        ([1, 1, 1, 1, 1, 900], 2, 60, False),
        ([10, 30, 20, 50, 10, 25], 2, 600, False),
    ],
)
def test_the_time_left_is_told_only_from_a_fair_sample(done, working, running, tells):
    assert parts_tell_the_rest(done, sum(done), working, running) == tells
