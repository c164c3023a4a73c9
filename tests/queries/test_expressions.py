"""The language of `--where`: what it means, and what it says of a faulty text."""

import random
from collections import Counter

import pytest

from tests.slicing import solve
from vuelta.service import InputError
from vuelta.service.store.database import bulk

pytestmark = pytest.mark.plugins("troubles")


class Checked(int):
    """Python's own integer, but for a result past 64 bits, which is an error."""


def _checking(name):
    def operation(self, *others):
        result = getattr(int, name)(self, *others)
        if not -(2**63) <= result < 2**63:
            raise OverflowError
        return Checked(result)

    return operation


for _name in [
    "add",
    "sub",
    "mul",
    "floordiv",
    "mod",
    "radd",
    "rsub",
    "rmul",
    "rfloordiv",
    "rmod",
    "neg",
    "abs",
]:
    setattr(Checked, f"__{_name}__", _checking(f"__{_name}__"))


def random_number(rng, names, depth):
    """Return a text in the language, and the same in Python. Brackets are often left out."""
    kind = rng.randrange(9) if depth else rng.randrange(2)
    if kind == 0:
        number = rng.choice([0, 1, 2, 3, 7, 100, 2**31, 2**62])
        return str(number), f"Checked({number})"
    if kind == 1:
        return (rng.choice(names),) * 2
    parts = [random_number(rng, names, depth - 1) for _ in range(2)]
    if kind == 2:
        condition = random_condition(rng, names, depth - 1)
        return f"({condition[0]})", f"Checked({condition[1]})"
    sign = rng.choice(["+", "-", "*", "//", "%"])
    pattern = {
        3: "-{0}",
        4: "abs({0})",
        5: rng.choice(["min", "max"]) + "({0}, {1})",
        6: f"({{0}} {sign} {{1}})",
    }
    return tuple(
        pattern.get(kind, f"{{0}} {sign} {{1}}").format(*each) for each in zip(*parts, strict=True)
    )


def random_condition(rng, names, depth):
    kind = rng.randrange(7) if depth else 0
    if kind < 3:
        parts = [random_number(rng, names, depth) for _ in range(3)]
        first, second = rng.choices(["==", "!=", "<", "<=", ">", ">="], k=2)
        chained, within = f"{{0}} {first} {{1}} {second} {{2}}", rng.choice(["in", "not in"])
        pattern = [f"{{0}} {first} {{1}}", chained, f"{{0}} {within} ({{1}}, {{2}})"][kind]
    else:
        parts = [random_condition(rng, names, depth - 1) for _ in range(2)]
        pattern = {3: "not {0}", 4: "{0} and {1}", 5: "{0} or {1}", 6: "({0} or {1})"}[kind]
    ours, pythons = (pattern.format(*each) for each in zip(*parts, strict=True))
    return ours.replace("==", rng.choice(["=", "=="])), pythons


@pytest.mark.parametrize("problem", ["orders", "subsets"])
def test_random_expressions_give_what_python_does(db, client, monkeypatch, problem):
    """Orders are read from their keys. Subsets, which have negative numbers, from their texts."""
    monkeypatch.setattr(bulk, "FIRST_PAGE", 8)
    job, names = solve(client, problem, n=5, find="all"), ["x1", "x2", "x3"]
    solutions = [row["solution"] for row in job.solutions() if len(row["solution"]) >= 3]
    rng, outcomes = random.Random(1), Counter()
    for _ in range(150):
        ours, pythons = random_condition(rng, names, 2)
        number, pythons_number = random_number(rng, names, 2)
        scopes = [
            dict(zip(names, map(Checked, each), strict=False), Checked=Checked)
            for each in solutions
        ]
        try:
            matches = [
                (each, scope)
                for each, scope in zip(solutions, scopes, strict=True)
                if eval(pythons, scope)
            ]
            groups = Counter(eval(pythons_number, scope) for _, scope in matches)
        except (ZeroDivisionError, OverflowError):
            with pytest.raises(InputError, match=r"divides by zero|does not fit in 64 bits"):
                job.group_solutions(number, ["x3=x3", ours])
            outcomes["error"] += 1
            continue
        found = job.solutions(["x3=x3", ours])
        assert [row["solution"] for row in found] == [each for each, _ in matches], ours
        rows = job.group_solutions(number, ["x3=x3", ours])
        assert [(row["by"], row["count"]) for row in rows] == sorted(groups.items()), number
        outcomes["some" if 0 < len(matches) < len(solutions) else "all or none"] += 1
    assert min(outcomes[each] for each in ("error", "some", "all or none")) > 15


def test_a_comparison_with_a_missing_entry_is_false(db, client):
    job = solve(client, "subsets", n=4, find="all")
    short = sum(len(row["solution"]) < 3 for row in job.solutions())
    for where in (
        "x3=x3",
        "x3+.5e0>x3",
        "x3 not in (7)",
        "7 not in (x3)",
        "min(x3,0)<1",
        "1//(x3*0+1)=1",
    ):
        assert job.count_solutions(where) == 16 - short == 16 - job.count_solutions(f"not {where}")
    assert job.group_solutions("x3") == [
        {"by": 100, "count": 2},
        {"by": 200, "count": 3},
        {"by": None, "count": short},
    ]


def test_letter_case_spaces_and_other_spellings_make_no_difference(client):
    job = solve(client, "magic", n=4, find="all", given=["r4c2=15"])
    same = [
        "r1c1<4 or not pandiagonal and r1c2!=7",
        "R1C1 < 4 OR NOT Pandiagonal AND r1c2 <> 07",
        "r1c1 in [1,2,3,]\tor\n(!pandiagonal and not r1c2==+7)",
    ]
    wanted = job.solutions(lambda s: s[0][0] < 4) + job.solutions(
        ["r1c1>=4", "!pandiagonal", "r1c2!=7"]
    )
    assert all(job.solutions(each) == wanted for each in same)


def test_a_name_of_several_words_stands_alone_or_is_quoted(client):
    names = ["map", "sleeping bag", "salt and pepper", 'a 6" nail', "instance"]
    job = solve(
        client, "knapsack", capacity=9, weights=[1] * 5, values=[1] * 5, names=names, find="all"
    )
    for where, count in {
        "sleeping bag": 16,
        "not sleeping bag": 16,
        "Sleeping Bag>=map": 24,
        "salt and pepper": 16,
        "'salt and pepper' and map": 8,
        '"a 6"" nail" + "sleeping bag" = 2': 8,
        '"instance" and instance=1': 16,
    }.items():
        assert job.count_solutions(where) == count, where
    with pytest.raises(InputError, match="no item is called 'sleeping bog'"):
        job.count_solutions("sleeping bog>0")
    with pytest.raises(InputError, match="Put a name of several words in quotes"):
        job.count_solutions("sleeping bag and map")


def test_an_exact_covers_conditions_can_be_joined(client, tmp_path):
    (file := tmp_path / "a.dlx").write_text(
        "a b | room\na room:w\na room:e\nb room:w\nb room:e\nb\n"
    )
    job = solve(client, "cover", file=file, find="all")
    for where, solutions in {
        "room=w and option!=3": [[1, 5]],
        "option in (3,4)": [[1, 3], [2, 4]],
        "room not in (w)": [[2, 4], [2, 5]],
        "'b room:e' or option=1 and x2=5": [[1, 5], [2, 4]],
    }.items():
        assert [row["solution"] for row in job.solutions(where)] == solutions, where


def test_only_the_instances_that_can_match_are_read(db, client):
    job = solve(client, "sudoku", puzzle="1....2....3....4\n" * 300, find="all")
    each = job.count_solutions("instance=7")
    for where, instances in {
        "instance>298": 2,
        "instance<3 and instance!=1": 1,
        "instance>=100 and instance<=250": 151,
        "instance=0": 0,
        "instance>5 and instance<3": 0,
        "instance=1 or instance=300": 2,
        "not instance<300": 1,
        "instance>-999999999999999999": 300,
    }.items():
        assert job.count_solutions(where) == instances * each and each > 0, where


@pytest.mark.parametrize(
    ("problem", "where", "cause", "marked"),
    [
        ("magic", "r3c2=", "a number or a name must follow =", ""),
        ("magic", "r3c2=>5", "write >=", "=>"),
        ("magic", "r1c1=1 && r1c2=2", "write `and`", "&&"),
        ("magic", "r1c1/2=1", "write //", "/"),
        ("magic", "(r1c1=1", "a bracket is not closed", ""),
        ("magic", "r1c1=1)", "closes nothing", ")"),
        ("magic", "r1c1=1,2", "list values after `in`", ","),
        ("magic", "r1c1 in 1", "a list in brackets", "1"),
        ("magic", "r1c1=1 r1c2=2", "is missing between 1 and r1c2", "r1c2"),
        ("magic", "r1c1=1 or r1c2", "compare it", "r1c2"),
        ("magic", "r1c1=1 or r4c1=2", "r4c1 is off the 3×3 board", "r4c1"),
        ("magic", "asociative", "did you mean associative", "asociative"),
        ("magic", "r1c1=1 or 2", "as x in (1,2)", "2"),
        ("magic", "r1c1 between 1 and 3", "1<=x<=5", "between"),
        ("magic", "r1c1 in (1..3)", "for a range", ".."),
        ("magic", "associative=True", "a property alone", "True"),
        ("magic", "x1=1", "r1c1, r1c2, …, r3c3", "x1"),
        ("magic", "sqrt(r1c1)=1", "no function sqrt", "sqrt"),
        ("magic", "max(r1c1)=1", "two numbers or more", "max(r1c1)"),
        ("magic", "5//(r1c1-2)>1", "divides by zero, in the solution [[2,7,6]", "//"),
        ("magic", "r1c1=9223372036854775808", "does not fit", "9223372036854775808"),
        ("magic", "__import__('os').system('true')", "neither a number", "."),
        ("magic", "r1c1=1'; DROP TABLE job; --", "quote is not closed", "'"),
        ("queens", "r1c2=3", "stands alone, without a comparison. The names are r1, r2", "r1c2"),
        ("subsets", "y=1", "The names are x1, x2, …", "y"),
        ("orders", "r4c2=1", "The names are x1, x2, …", "r4c2"),
        ("dice", "seed=1-5", "write seed in (1,2,3,4,5)", "1-5"),
        ("dice", "seed in (9,1-3)", "write seed in (1,2,3)", "1-3"),
    ],
)
def test_an_error_points_at_its_place_and_gives_the_cause(client, problem, where, cause, marked):
    options = {"dice": {"seeds": "1-9"}, "queens": {"n": 5, "find": "all"}}
    job = solve(client, problem, **options.get(problem, {"n": 3, "find": "all"}))
    with pytest.raises(InputError) as raised:
        job.count_solutions(where)
    first, text, mark = str(raised.value).split("\n")
    assert first.startswith("--where: ") and cause in first and text == f"  {where}"
    assert text[mark.index("^") : len(mark)] == marked


def test_an_expression_has_limits(client):
    job = solve(client, "orders", n=3, find="all")
    assert job.count_solutions("+".join(["x1"] * 600) + "=600") == 2
    assert job.count_solutions("(" * 40 + "x1" + "<9<99)" * 40) == 6
    for where, limit in (
        ("x1=1" + " " * 2000, "2,000 characters"),
        ("-" * 1900 + "x1>0", "100 deep"),
    ):
        with pytest.raises(InputError, match=limit):
            job.count_solutions(where)
