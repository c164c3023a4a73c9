"""Exact covers, from a `.dlx` file and from a user's `ExactCover`."""

import csv
import json
import random
from pathlib import Path

import pytest

from tests.in_process import plan
from tests.problems.cover.boards import dominoes
from tests.slicing import solve, work_at_random
from vuelta.service import InputError
from vuelta.service.algorithms.exact_cover.dlx_file import DlxFile
from vuelta.service.algorithms.exact_cover.trees.tree import CoverTree
from vuelta.service.catalogue.registry import BUILT_IN, PLUGINS_TREE, built_in
from vuelta.service.estimates.probes import Prober
from vuelta.service.jobs.searching import serial
from vuelta.service.jobs.searching.job_tree import JobTree

OLD_PLUGIN = Path(__file__).parents[1] / "releases/release_1/plugins/cover.py"
ROOMS = """Ann Bob | room 15
Ann  room:red
Ann room:=blue
Bob room:red
Bob room:=blue 15
Ann Bob
Bob
"""
PAIRS = """
class Mine(ExactCover):
    name = "mine"
    options = Size

    def items(self, options):
        return {f"guest {at}" for at in range(options.n)}

    def cover_options(self, options):
        guests = self.items(options)
        return {frozenset([one, other]) for one in guests for other in guests if one != other}
"""


@pytest.fixture
def rooms(tmp_path):
    (tmp_path / "rooms.dlx").write_text(ROOMS)
    return tmp_path / "rooms.dlx"


def test_where_asks_for_options_and_colours(db, client, rooms):
    job = solve(client, "cover", file=rooms, find="all")
    rooms.unlink()

    def where(*conditions):
        return [each["solution"] for each in job.solutions(conditions)]

    assert where() == [[1, 3], [1, 6], [2, 4], [2, 6], [5]]
    assert where("option=6") == where("Bob") == where("Option 6") == [[1, 6], [2, 6]]
    assert where("room=red") == where("room:red") == where("room:red Ann") == [[1, 3], [1, 6]]
    assert where("room!=red") == where("not room = red") == [[2, 4], [2, 6], [5]]
    assert where("15") == where("Bob 15") == where("room:=blue", "option!=6") == [[2, 4]]
    assert where("not room") == where("x1=5") == [[5]]
    for condition, cause in [
        ("option=7", "from 1 to 6"),
        ("Ann", "every solution covers"),
        ("room=green", "no option has room:green"),
        ("Ann Cat", "no item 'Cat'"),
        ("6", "option=17"),
    ]:
        with pytest.raises(InputError, match=cause):
            where(condition)


def test_solutions_show_their_options(vuelta, rooms, tmp_path):
    vuelta("run", "cover", rooms, "--find", "all")
    first = {"solution": [1, 3], "options": ["Ann  room:red", "Bob room:red"]}
    assert vuelta.json("solutions", "last")[0] == first
    rows = csv.DictReader(vuelta("solutions", "last", "--format", "csv").stdout.splitlines())
    assert {key: json.loads(cell) for key, cell in next(rows).items()} == first
    assert vuelta("solutions", "last").stdout.startswith("1  Ann room:red\n3  Bob room:red\n")
    vuelta("draw", "last", "-o", "a.svg")
    assert "Bob room:=blue 15" in (tmp_path / "a.svg").read_text()
    assert "textbook-1" in vuelta("verify", "last", "--recount").stdout


@pytest.mark.plugins("latin")
@pytest.mark.parametrize("seed", range(3))
def test_a_job_is_exact_however_it_is_sliced(db, client, seed):
    job = client.submit("latin", n=4, find="all" if seed else "count")
    work_at_random(client, seed)
    assert job.result["count"] == 576
    assert all(row["outcome"] != "mismatch" for row in job.verify())


@pytest.mark.plugins("latin", "polyominoes")
def test_the_examples(client):
    assert [solve(client, "latin", n=n).result["count"] for n in range(1, 6)] == [
        *(1, 2, 12, 576, 161280)
    ]
    result = solve(client, "polyominoes", rows=6, columns=10).result
    assert (result["count"], result["distinct"]) == (9356, 2339)


@pytest.mark.plugins("polyominoes")
def test_any_board_is_packed_and_drawn(client, tmp_path):
    (tmp_path / "board").write_text("\n ###\n #.#\n ###\n")
    (tmp_path / "pieces").write_text("DD")
    files = {name: tmp_path / name for name in ("board", "pieces")}
    job = solve(client, "polyominoes", **files, reuse=True, find="all")
    assert (job.result["count"], job.result["distinct"]) == (2, 1)
    _, picture = next(job.iter_pictures())
    assert picture.coloured and [bool(cell) for cell in picture.cells[1]] == [True, False, True]


def test_the_order_of_a_set_does_not_matter(plugin, vuelta):
    plugin.write(PAIRS)
    assert vuelta.json("run", "mine", 8, "--find", "all")["result"]["count"] == 105
    vuelta("verify", "last")
    assert "other processes" in vuelta("check-problem", "mine", 6).stdout


def test_stored_solutions_keep_their_options_after_an_edit(plugin, client):
    plugin.write(PAIRS)
    plugin.add("def picture(self, options, solution): return [['drawn']]")
    job = solve(client, "mine", n=2, find="all")
    assert next(job.iter_pictures())[1].cells == [["drawn"]]
    plugin.edit("guest {at}", "host {at}")
    assert job.solutions("option=1") == [{"solution": [1], "options": ["guest_0 guest_1"]}]
    plugin.edit("'drawn'", "'of other options'")
    assert next(job.iter_pictures())[1].cells == [["drawn"]]


def test_work_is_not_kept_under_other_options(plugin, half_done, finish):
    plugin.write(PAIRS)
    job = half_done(n=10, slices=3)
    plugin.edit("one != other", "one < other < 'guest 8'")
    with pytest.raises(InputError, match="other items or options"):
        job.resume(keep_work=True)
    job.resume()
    assert finish(job)["count"] == 945


def test_colours_multiplicities_and_properties(plugin, client):
    plugin.write("""
    class Mine(ExactCover):
        name = "mine"

        def items(self, options):
            return {"a": 1, "b": (1, 2)}

        def secondary_items(self, options):
            return [("x", 0)]

        def cover_options(self, options):
            yield {"a": None, ("x", 0): 0}
            yield from ({"b": None, ("x", 0): colour} for colour in (0, 1))
            yield iter(["b"])

        @solution_property
        def plain(self, options, solution):
            return ["b"] in solution
    """)
    job = solve(client, "mine", find="all")
    assert job.result["count"] == 3
    assert (job.count_solutions("plain"), job.count_solutions("b x,0:0")) == (2, 2)


@pytest.mark.plugins("troubles")
@pytest.mark.parametrize(
    ("items", "options", "cause"),
    [
        ("[]", "[]", "gives no item"),
        ("[1, '1']", "[]", "would both be written 1"),
        ("[1, 1]", "[]", "named twice"),
        ("[[1]]", "[]", "an item is text"),
        ("[object()]", "[]", "no lasting name"),
        ("{1: 'two'}", "[]", "give 2, or"),
        ("[1]", "[[2]]", "has 2, which is no item"),
        ("[1]", "[[[1]]]", "which is no item"),
        ("[1]", "[1]", "an option is a list"),
        ("[1]", "[[]]", "no items"),
        ("[1]", "[[1, 1]]", "in this option twice"),
        ("[1]", "[{1: 'red'}]", "colour to a primary"),
    ],
)
def test_a_slip_in_a_plug_in_is_named(plugin, client, items, options, cause):
    plugin.write(f"""
    class Mine(ExactCover):
        name = "mine"
        def items(self, options): return {items}
        def cover_options(self, options): return {options}
    """)
    with pytest.raises(InputError, match=cause):
        client.submit("mine")
    assert client.jobs() == []


def test_a_plug_in_called_cover_keeps_its_name(client, rooms, monkeypatch, finish):
    built_in = client.submit("cover", file=rooms, find="all")
    monkeypatch.setenv("VUELTA_PLUGINS", str(OLD_PLUGIN))
    own = client.submit("cover", n=5)
    assert (finish(own)["count"], built_in.result["count"]) == (8, 5)
    assert all(row["outcome"] != "mismatch" for job in (own, built_in) for row in job.verify())
    monkeypatch.delenv("VUELTA_PLUGINS")
    assert all(row["outcome"] != "mismatch" for row in own.verify())


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_plug_in_hides_the_built_in_problem_of_its_name(plugin, client, finish, name):
    plugin.write(PAIRS.replace('"mine"', repr(name)))
    assert finish(client.submit(name, n=4))["count"] == 3
    assert not any(PLUGINS_TREE.fullmatch(tree) for tree in built_in(name).trees)


def test_a_built_in_problem_and_its_namesake_are_never_taken_together(plugin, client):
    queens, tours = solve(client, "queens", n=4), solve(client, "warnsdorff", board=5, seeds=1)
    plugin.write(PAIRS.replace('"mine"', '"queens"'))
    pairs = solve(client, "queens", n=6)
    plugin.write("""
    class Rule(Trial):
        name = "warnsdorff"
        def trial(self, options, seed): return seed
    """)
    rule = solve(client, "warnsdorff", seeds=1)
    for call, jobs in (client.terms, [queens, pairs]), (client.compare, [tours, rule]):
        with pytest.raises(InputError, match="others of a plug-in with that name"):
            call(*jobs)
    assert (client.terms(queens), client.terms(pairs)) == ({4: 2}, {6: 15})


def test_probes_do_not_profit_from_each_other(tmp_path):
    """Probe thrice. With one memo, the last probe would report only a few nodes."""
    (tmp_path / "f").write_text(text := dominoes(14, 14))
    nodes = serial.solve(CoverTree(DlxFile(text), "sweep-1"), "count").nodes
    prober = Prober(JobTree.of(plan("cover", {"file": tmp_path / "f"})))
    first, *_, last = (prober.probe(random.Random(1), 4, 0.5) for _ in range(3))
    assert last.nodes == first.nodes > nodes


def test_a_plug_in_that_reads_a_changed_file_fails_its_job(plugin, vuelta, tmp_path):
    plugin.write("""
    class Mine(ExactCover):
        name = "mine"
        def items(self, options): return "abc"
        def cover_options(self, options): return open(".data").read().split()
    """)
    (tmp_path / ".data").write_text("a b c ab")
    vuelta("submit", "mine")
    (tmp_path / ".data").write_text("a b c ab bc")
    assert "other items or options" in vuelta("resume", 1, "--here", code=1).stdout
    assert vuelta.json("resume", 1, "--here", "--restart")["result"]["count"] == 3


def test_a_secondary_item_of_a_plug_in_has_no_multiplicity(plugin, client):
    plugin.write(PAIRS)
    plugin.add("def secondary_items(self, options): return {'room': (0, 2)}")
    with pytest.raises(InputError, match="no multiplicity"):
        client.submit("mine", n=2)


def test_a_hook_may_change_the_options_that_it_gets(plugin, client, monkeypatch):
    plugin.write(
        PAIRS.replace("return {frozenset(", "return [list(").replace("!= other}", "< other]")
    )
    plugin.add("""
    def images(self, options, solution):
        for pair in solution:
            pair[:] = [f"guest {options.n - 1 - int(guest[-1])}" for guest in pair]
        yield solution
    """)
    job = solve(client, "mine", n=6, find="all")
    assert (job.result["count"], job.result["distinct"]) == (15, 11)
    monkeypatch.delenv("VUELTA_PLUGINS")
    assert job.count_solutions("guest_0 guest_1") == 3


def test_where_is_not_misled_by_a_skipped_option_or_a_name_like_a_negation(client, tmp_path):
    (tmp_path / "f").write_text("a | x !x\na x:1\na !x\na !x\na\nx:1")
    job = solve(client, "cover", file=tmp_path / "f", find="all")
    assert [job.count_solutions(each) for each in ("x=1", "!x", "not !x")] == [1, 2, 2]
