"""What a model's solutions are, and which models are refused."""

import re
from pathlib import Path

import pytest

from tests.minizinc.models import LATIN, QUEENS, ROTA, SACK, faults
from tests.slicing import new_process
from vuelta.service import InputError

PAIR = "var 1..3: x; var 1..3: y;"
FIXED = "constraint x = 1 /\\ y = 2;"
THROUGH_A_FUNCTION = f"""{PAIR}
array[0..1, 1..2] of var int: d = array2d(0..1, 1..2, [x - y, y - x, 7, abs(x - y)]);
function string: row(int: at) = let {{ int: k = at; }} in show(d[k, ..]);
output [row(0), row(1)];
"""
REFUTED_BY_ITS_TWIN = """
var 1..3: x; var 2..3: z; array[0..1] of var 1..2: u; array[0..1] of var 1..2: v;
var bool: less = x < z; var int: product = u[0] * z;
constraint v[0] = x; constraint less; constraint u = v; constraint x = 2; constraint product = 2;
output [show(product)];
"""
HIDDEN = """
var 1..3: x; var 1..3: hidden;
solve :: int_search([hidden, x], input_order, indomain_min) satisfy;
output [show(x)];
"""


@pytest.mark.parametrize(
    ("model", "count"),
    [
        (LATIN, 12),
        (ROTA, 18),
        (HIDDEN, 3),
        (REFUTED_BY_ITS_TWIN, 0),
        (PAIR + 'var int: sum = x + y; output ["y \\(sum)"];', 5),
        (PAIR + "var int: sum :: add_to_output = x + y; int: k :: add_to_output = 4;", 5),
        (PAIR + "var bool: more = x > y; output [show(x), show(more)];", 5),
        (PAIR + "var int: same = x; output [show(same)];", 3),
        (PAIR + "var int: 'a sum' = x + y; output [show('a sum')];", 5),
        (PAIR + "var int: sum = x + y; constraint sum = 4; output [show(sum)];", 1),
        (PAIR + "int: twice :: output_only = 2 * fix(x); output [show(twice)];", 3),
        (THROUGH_A_FUNCTION, 5),
        ("var 1..3: 'a b'; var bool: c;", 6),
        (PAIR + "enum E = {a, b}; var E: e = if x > y then a else b endif; output [show(e)];", 2),
        ("var 1..3: x; var 1..3: y :: no_output; var 1..2: z :: output = 1 + (x > y);", 5),
        ("var -2..2: x; var {-7, 0, 5}: y; constraint x != y;", 14),
        ("var 1..1000: x; constraint x mod 7 = 0;", 142),
        ("var 1..3: x; var 1..3: y; constraint x = y;", 3),
        ("var 1..3: x; constraint x = 2;", 1),
        ("array[1..0] of var 1..3: x; var bool: b;", 2),
        ("var 1..3: x; constraint x > 3;", 0),
        ("var 1..2: x; var 1..2: y; var 1..2: z; constraint x != y /\\ y != z /\\ x != z;", 0),
        ("var 1..2: x; var set of 1..3: s; constraint card(s) = x; output [show(x)];", 2),
        ('include "globals.mzn"; array[1..4] of var 1..4: x; constraint circuit(x);', 6),
    ],
)
def test_each_value_of_the_output_is_counted_once(solve, model, count):
    job = solve(model, find="all")
    assert job.result["count"] == count
    assert len({str(each["variables"]) for each in job.solutions()}) == count
    assert not faults(job.verify())


def test_variables_keep_their_names_indexes_and_members(db, solve):
    job = solve(ROTA, find="all")
    (found,) = job.solutions(where="shift[Mon]=late and shift[Tue]=early and rests")
    assert found["variables"] == {"shift": ["late", "early", "off"], "rests": True}
    groups = job.group_solutions("shift[Wed]", where="not rests")
    assert groups == [{"by": "early", "count": 2}, {"by": "late", "count": 2}]
    with pytest.raises(InputError, match=r"shift\[Mon\] to shift\[Wed\]; rests; early, late"):
        job.count_solutions(where="shift[Sun]=off")


TWO_ENUMS = "enum S = {off, on}; enum T = {lo, mid}; var S: s; var T: t; var bool: flag;"


def test_different_enums_are_not_compared_by_position(solve):
    job = solve(TWO_ENUMS, find="all")
    for where in ("s=mid", "s!=t", "s in (on, mid)", "max(s, off)=mid", "flag=lo", "s=true"):
        with pytest.raises(InputError, match="cannot be compared with one of"):
            job.count_solutions(where=where)
    assert job.count_solutions(where="s=on and lo<t and flag=true and s=2") == 1


def test_an_index_may_be_quoted_as_in_the_model(solve):
    job = solve("enum E = {'a b', 'c, d'}; array[E] of var 0..1: take;", find="all")
    assert job.count_solutions(where="take['a b']=1") == 2
    assert job.count_solutions(where="take['a b'] + take[ 'c, d' ] = 2 and take[a b]=1") == 1


def test_an_array_of_two_dimensions_is_a_board(vuelta):
    Path("latin.mzn").write_text(LATIN)
    vuelta("run", "minizinc", "latin.mzn", "--find", "all")
    where = "--where", "x[1,1]=1 and r1c2=2 and x[2, 1]=3"
    caption, _, board = vuelta("solutions", 1, *where).stdout.partition("=")
    assert "x[1..3, 1..3]" in caption
    assert re.findall("[0-9]", board) == list("123312231")
    header = vuelta("solutions", 1, "--cells", "--format", "csv").stdout.splitlines()[0]
    assert '"x[1,1]","x[1,2]"' in header


@pytest.mark.parametrize(
    ("model", "value"),
    [
        (SACK, 100),
        ("var -5..5: x; var -5..5: y; constraint x + y = 3; solve minimize x;", -2),
        ("var 0..5: x; var 0..5: y; constraint x + y >= 0; solve minimize x + y;", 0),
        ("var 1..3: x; solve maximize 7;", 7),
        (PAIR + "var int: sum = x + y; solve maximize sum; output [show(sum), show(x)];", 6),
    ],
)
def test_a_model_with_an_objective_is_optimised(solve, model, value):
    job = solve(model)
    assert job.result["value"] == value
    assert job.result["exact"]
    assert not faults(job.verify())


def test_first_finds_one_solution(solve):
    (found,) = solve(QUEENS, D={"n": 6}, find="first").solutions()
    assert found["variables"] == {"q": [2, 4, 6, 1, 3, 5]}


def test_a_range_of_a_parameter_gives_a_b_file(vuelta):
    Path("queens.mzn").write_text(QUEENS)
    vuelta("run", "minizinc", "queens.mzn", "-D", "n=3-6")
    assert vuelta("table", "--format", "bfile").stdout == "3 0\n4 2\n5 10\n6 4\n"


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("var 1..3: x;\nconstraint x > y;", {}, "undefined identifier `y'.*model.mzn:2"),
        (QUEENS, {}, "`n' must be defined"),
        ("var 0.0..1.0: share;", {}, "share is of the type float"),
        ("var 1..3: x; var 0.0..9.0: f; constraint f > x; output [show(x)];", {}, "f is a float"),
        ("var set of 1..3: s;", {}, "s is a set"),
        (PAIR + "var set of 1..3: s = {x, y}; output [show(s)];", {}, "s is a set"),
        (PAIR + "var int: s = x + y; output [show(s + x) | x in 1..2];", {}, "local name x"),
        ("var opt 1..3: maybe;", {}, "maybe is optional"),
        ("var int: x; constraint x > 0;", {}, "x is unbounded"),
        (SACK, {"find": "count"}, "has an objective"),
        (LATIN, {"find": "best"}, "needs a model with `solve minimize`"),
        (QUEENS, {"D": "8"}, "a name and a value"),
        (QUEENS, {"D": ["n=4", "n=5"]}, "gives n twice"),
        (QUEENS, {"data": "n=8"}, "write -D n=8"),
        (LATIN, {"solver": "/usr/bin/fzn-gecode"}, "the id of a registered solver"),
        (LATIN, {"solver": "absent"}, "no FlatZinc solver absent"),
    ],
)
def test_a_refusal_names_its_cause_and_stores_nothing(client, solve, model, options, cause):
    with pytest.raises(InputError, match=cause):
        solve(model, **options)
    assert not client.jobs()


def test_a_defined_variable_is_shown_in_place_of_those_that_it_is_made_of(solve):
    model = "var 1..3: z; constraint z = x; var int: sum = x + y; output [show([x, z, sum])];"
    (found,) = solve(PAIR + model, find="all").solutions(where="sum=6")
    assert found["variables"] == {"x": 3, "z": 3, "sum": 6}


@pytest.mark.parametrize(
    ("items", "variables"),
    [
        ("var 1..3: z; constraint z = 3 /\\ x = y /\\ x * y = 4;", {"x": 2, "y": 2, "z": 3}),
        (FIXED + "int: n = 5; var int: sum = x + y; output [show([sum, n])];", {"sum": 3}),
        (FIXED + "var int: sum :: add_to_output = x + y;", {"sum": 3}),
        (FIXED + "array[0..1] of var int: both = array1d(0..1, [x, y]); output [show(both)];",
         {"both": [1, 2]}),
        (FIXED + "var bool: less = x < y; output [show(less), show(x)];", {"x": 1, "less": True}),
        (FIXED + "var bool: marked :: add_to_output; output [show(x)];", {"x": 1}),
        ("enum E = {a}; array[E] of var E: e; constraint x = y /\\ x * y = 4;",
         {"x": 2, "y": 2, "e": ["a"]}),
    ],
)  # fmt: skip
def test_an_output_variable_is_shown_though_flattening_has_fixed_it(solve, items, variables):
    job = solve(PAIR + items, find="all")
    assert [each["variables"] for each in job.solutions()] == [variables]
    assert not faults(job.verify())


@pytest.mark.parametrize("given", ["-2--1", "-2,-1", "-2, -1", "−2 – −1"])
def test_a_range_of_a_parameter_may_be_negative(client, given):
    Path("model.mzn").write_text("int: low; var low..0: x;")
    jobs = client.sweep("minizinc", model="model.mzn", D=f"low={given}")
    assert [job.status()["params"]["D"] for job in jobs] == [{"low": -2}, {"low": -1}]


def test_a_list_of_booleans_or_members_makes_a_job_for_each(client):
    Path("model.mzn").write_text("enum E = {a, b}; E: e; bool: on; var 0..e + on: x;")
    jobs = client.sweep("minizinc", model="model.mzn", D=["on=true, false", "e=a,b"])
    new_process(client).drain()
    assert [job.result["count"] for job in jobs] == [3, 4, 2, 3]
    with pytest.raises(InputError, match=r"at on=true, e=c: .*undefined identifier"):
        client.sweep("minizinc", model="model.mzn", D=["on=true", "e=a,c"])


def test_a_model_in_place_of_the_problem_gets_the_right_form(client):
    Path("rota.mzn").write_text(ROTA)
    with pytest.raises(InputError, match=r"name the problem before the file rota.mzn: .*minizinc"):
        client.submit("rota.mzn")


def test_a_warning_about_the_model_is_passed_on(vuelta):
    Path("model.mzn").write_text(
        'include "alldifferent.mzn"; array[1..2] of var 1..2: x;\n'
        "constraint forall(i in 1..2)(x[i] = 1 -> x[i + 1] = 2);"
    )
    done = vuelta("run", "minizinc", "model.mzn")
    (warning,) = re.findall("MiniZinc warns.*", done.stdout + done.stderr)
    assert re.search("at model.mzn:2: .*given index is 3", warning)


def test_a_cell_of_the_board_has_the_type_of_its_array(solve):
    job = solve("array[1..1, 1..2] of var bool: on;", find="all")
    groups = job.group_solutions("r1c1", where="r1c2")
    assert str(groups) == str([{"by": False, "count": 1}, {"by": True, "count": 1}])


def test_a_job_that_was_imported_without_its_model_says_so(client):
    Path("model.mzn").write_text(LATIN)
    client.export(client.submit("minizinc", model="model.mzn"), path="job.vuelta")
    (job,) = client.import_jobs("job.vuelta")
    assert "--with-code" in job.status()["waiting_for"]
