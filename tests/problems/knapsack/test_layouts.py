"""Each file as people have it is read rightly, or refused with the option that settles it."""

import json
import random
import re

import pytest

from tests.problems.knapsack.test_reader import SECTION, UKP, given, items_of
from tests.problems.skipped import skipped_lines
from vuelta.service.errors import InputError

WEIGHTS, VALUES = [6, 1, 1, 4], [30, 8, 7, 18]
PAIRS = list(zip(WEIGHTS, VALUES, strict=True))
TEN = {"capacity": 10}


def rows(form):
    return "".join(form.format(w=w, v=v, i=i) + "\n" for i, (w, v) in enumerate(PAIRS, 101))


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "items").write_bytes(text.encode())
        return given(file=tmp_path / "items", **options)

    return read


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Weight,Profit,Value per kg\n" + rows("{w},{v},{i}"), TEN),
        ("value_density,Mass (kg),Unit price ($/item)\n" + rows("{i},{w},{v}"), TEN),
        ("Weight,Value,Stock code\n" + rows("{w},{v},{i}"), TEN),
        ("Weight,Value,Order count\n" + rows("{w},{v},{i}"), TEN | {"copies": 1}),
        ("Item,Weight,Value\n" + rows("a{i},{w},{v}") + "Total,12,63\nAverage,3,15.75", TEN),
        (
            "Item,Weight,Value\n" + rows("a{i},{w},{v}") + "Summe,12,63",
            TEN | {"last_row": "totals"},
        ),
        ("Item,Weight,Value\n" + rows("#{i},{w},{v}") + "Capacity,10,", {}),
        ("Stock no.,weight,value,value_to_weight\n" + rows("{i},{w},{v},1"), TEN),
        ("Capacity: 10 kg\nweight (kg),value\n" + rows("{w},{v}"), {}),
        ("4 10\nweight value\n" + rows("{w} {v}"), {}),
        ("4 10\n" + rows("{w} {v} # weight, value"), {}),
        ("0,1\n" + rows("{w},{v}"), TEN | {"columns": "weight,value", "first_line": "header"}),
        ("[[ 6 30]\n [ 1  8]\n [ 1  7]\n [ 4 18]]", TEN | {"columns": "weight,value"}),
        (rows('{{"weight": {w}, "value": {v}}}'), TEN),
        ("name,weight,value\nmax,6,30\nTotal Recall,1,8\nb,1,7\nSum 41,4,18", TEN),
        (json.dumps({"data": {"capacity": 10, "weights": WEIGHTS, "values": VALUES}}), {}),
        (json.dumps({"columns": ["weight", "value"], "index": [0], "data": PAIRS}), TEN),
        ("```csv\nweight,value\n" + rows("{w},{v}") + "```", TEN),
        (f"```\n{json.dumps({'weights': WEIGHTS, 'values': VALUES})}\n```\n", TEN),
        ("Capacity: 10\n\nweight,value\n" + rows("{w},{v}"), {}),
        ("Weights,Profits,Max weight\n" + rows("{w},{v},10"), {}),
        ("| weight | value |\n|---|--:|\n" + rows("| {w} | {v} |"), TEN),
        ("Cost,Benefit\n" + rows("{w},{v}"), TEN | {"weight_column": "cost"}),
        (rows("{v},{w}"), TEN | {"columns": "value,weight"}),
        (rows("a b;{i};{w},0;{v}"), TEN | {"columns": "name,-,weight,value"}),
        ("# weight,value\n" + rows("{w:.18e},{v:.18e}"), TEN),
        ("# weight value\n4 10\n" + rows("{w} {v}"), {}),
        ("4 99\n" + rows("{v} {w}"), TEN),
        ("4,99\n" + rows("{v},{w}"), TEN | {"first_line": "size"}),
        ("10 4\n" + rows("{v} {w}"), {"columns": "value,weight"}),
        ("10\n4\n" + rows("{w} {v}"), {"columns": "weight,value"}),
        ("10\n4\n30 8 7 18\n6 1 1 4\n", {"columns": "value,weight"}),
        (rows("a{i},{w},{v}"), TEN | {"columns": "name,weight,value"}),
        ("4 10\n30 8 7 18\n6 1 1 4\n", {"columns": "value,weight"}),
        (json.dumps({"capacity": 10, "weights": WEIGHTS, "values": VALUES}), {}),
        (json.dumps({"capacities": [10], "weights": [WEIGHTS], "profits": VALUES}), {}),
        (json.dumps({"capacity": 10, "items": [{"w": w, "v": v} for w, v in PAIRS]}), {}),
        (json.dumps([{"name": "a", "weight": w, "value": v} for w, v in PAIRS]), TEN),
        (json.dumps({f"a{v}": {"weight": w, "value": v} for w, v in PAIRS}), TEN),
        (json.dumps({"weight": dict(enumerate(WEIGHTS)), "value": dict(enumerate(VALUES))}), TEN),
        (json.dumps({"capacity": 10, "items": PAIRS}), {"columns": "weight,value"}),
    ],
)
def test_each_gives_the_clean_items(read, text, options):
    assert items_of(read(text, **options))[:4] == (10, WEIGHTS, VALUES, [1] * 4)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("3,1\n8,1\n30,6\n18,4\n", TEN | {"columns": "value,weight"}, "--first-line item"),
        ("3,1\n8,1\n30,6\n18,4\n", TEN, "--first-line item"),
        (rows("{v},{w}"), TEN, "--columns value,weight"),
        (rows("{v},{w}"), {}, "give --columns and --capacity"),
        ("Project,Cost,Gain\n" + rows("a,{w},{v}"), TEN, "'Project', 'Cost', 'Gain'"),
        ("weight,value,profit\n" + rows("{w},{v},{i}"), TEN, "--value-column"),
        ("Weight,Value,Order count\n" + rows("{w},{v},{i}"), TEN, "--copies-column"),
        ("Item,Weight,Value\n" + rows("a{i},{w},{v}") + "Summe,12,63", TEN, "line 6 looks like"),
        ("Item,Weight,Value\n" + rows("a{i},{w},{v}") + "Mittel,3,15.75", TEN, "--last-row"),
        ("weight,value,capacity\n" + rows("{w},{v},{i}"), {}, "different capacities"),
        ("# each weight, with its value\n4 10\n" + rows("{w} {v}"), {}, "the weight comes first"),
        ("# cost benefit\n4 10\n" + rows("{w} {v}"), {}, "the weight comes first"),
        ("0,1\n" + rows("{w},{v}"), TEN | {"columns": "weight,value"}, "--first-line header"),
        ("weight,price,Stock value\n" + rows("{w},{v},{i}"), TEN, "--value-column"),
        ("qty,weight,Total value\n" + rows("2,{w},{v}"), TEN, "all the copies together"),
        ("name,weight,value\na,6,30\nb,3,1\nc,1,1\nFood Total,4,2\nd,1,1", TEN, "line 5 looks"),
        ("n,weight,value\n" + rows("a,{w},{v}") + "Summe,12,63\nMittel,3,15.75", TEN, "line 6"),
        ("10 4\n" + rows("{v} {w}"), {}, "either column first: give --columns"),
        ("4\n10\n1 30 6\n2 8 1\n3 7 1\n4 18 4\n", {}, "either column first"),
        ("4 10\n" + rows("{w} {v}"), {}, "some items fit only if the weight comes first"),
        ("3 50\n30 6\n20 5\n25 7\n", {}, "all items fit together unless the weight comes first"),
        ("3 9\n4 8\n5 9\n7 1\n1 1 0\n", {}, "the flagged items fit only if"),
        ("3 1\n8 1\n30 6\n18 4\n", TEN, "--first-line item"),
        ("1,5 2,5 3,5\n1,0 2,0 3,0", TEN | {"columns": "value,weight"}, "part of a number"),
        (rows("a{i},{w},{v}"), TEN | {"columns": "value,weight"}, "--columns name,value,weight"),
        (rows("{w};{v};a{i}"), TEN, "--columns weight,value,name"),
        ("a,5,\n" + rows("b,{w},{v}"), TEN | {"columns": "name,weight,value"}, "line 1 looks like"),
        ("a,5,7\nname,weight,value\n" + rows("b,{w},{v}"), TEN, "is above the header"),
        ("name,weight,value\n# a,5,7\n" + rows("b,{w},{v}"), TEN, "a comment or an item"),
        ("name,weight,value\n#1 fan,5,\n" + rows("b,{w},{v}"), TEN, "line 2: the value is"),
        ("name,weight,value\n" + rows("b,{w},{v}") + "Total,5,40", TEN, "does not sum up"),
        ("weight,value,Amount\n" + rows("{w},{v},2"), TEN, "--copies-column"),
        ('{"weights": [1], "values": [3], "unbounded": true}', TEN, "give --copies"),
        ('{"a": {"w": 1, "v": 2}, "a": {"w": 3, "v": 4}}', TEN, "the key 'a' twice"),
        ("4 10\n30 8 7 18\n6 1 1 4\n", {}, "either of its two rows"),
        ("1\n4 2 45\n30 8 7 18\n6 1 1 4\n2 1 1 5\n10 6", {}, "several constraints"),
        ('{"capacity": [1, 2], "weights": [[1], [2]], "values": [3]}', {}, "several constraints"),
        ('{"capacity": 1, "weights": [1, 2], "values": [3]}', {}, "equally long"),
        ('{"capacity": 1, "weights": [NaN], "values": [3]}', {}, "item 1: the weight 'NaN'"),
        ('{"capacity": 1, "weights": [1,', {}, "its JSON cannot be read"),
    ],
)
def test_two_readings_or_none_get_a_message(read, text, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(text, **options)


def test_a_first_line_may_be_an_item(read):
    items = items_of(read("3,1\n8,1\n30,6\n18,4", **TEN, columns="value,weight", first_line="item"))
    assert items.values == [3, 8, 30, 18]


def test_floats_are_rounded_only_if_they_must_be_and_then_with_a_doubt():
    exact = given(capacity=1, weights=[0.1 + 0.2], values=[1])
    noisy = given(capacity=100, weights=[0.1 + 0.2], values=[1])
    thirds = given(capacity=10**6, weights=[1 / 3, 1e-5 / 3], values=[1, 1])
    assert (items_of(exact).weights, exact.rounding) == ([30000000000000004], None)
    assert items_of(noisy)[:2] == (1000, [3])
    assert noisy.rounding == "the weights are rounded to multiples of 0.1"
    assert items_of(thirds).weights == [33333333333, 333333]
    assert thirds.rounding == "the weights are rounded to multiples of 1e-11"
    assert thirds.notes == ["One copy of each item."]


def test_digits_that_cannot_change_the_answer_cause_no_doubt():
    long_capacity = given(capacity=10 / 3, weights=[1, 2, 5000], values=[1, 2, 3])
    too_heavy = given(capacity=1, weights=[0.1 + 0.2, 500], values=[1000, 1 / 3])
    assert (items_of(long_capacity)[:2], long_capacity.rounding) == ((3, [1, 2, 4]), None)
    assert (items_of(too_heavy).weights[0], too_heavy.rounding) == (30000000000000004, None)
    assert items_of(too_heavy).weights[1] > items_of(too_heavy).capacity


def test_the_doubt_of_a_batch_names_the_instance(read):
    exact = {"capacity": 5, "weights": [1, 2], "values": [1, 2]}
    rounded = exact | {"values": [0.1 + 0.2, 100]}
    assert read(json.dumps([exact, rounded, rounded])).rounding == (
        "the values are rounded to multiples of 0.1 in instance 2,"
        " and numbers are rounded in 1 more"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n" * 4_000_001, "limit of 4,000,000 lines"),
        ("# a remark\n\n" * 10_001, "line 20001 is over the limit of 10,000 comments"),
        ("4 10\n" + "some words 12\n" * 10_001, "limit of 10,000 comments"),
        ("weight,value\n" + "1,2\n" * 60 + "# a remark\n" * 10_001, "limit of 10,000 comments"),
        (json.dumps([{f"key{at}": 1} for at in range(1001)]), "limit of 1,000 columns"),
    ],
    ids=["empty", "comments", "words", "table", "keys"],
)
def test_a_huge_file_of_something_else_meets_a_limit(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, **TEN)


def test_a_workbook_is_named(tmp_path):
    (tmp_path / "a.XLSX").write_bytes(b"PK\3\4\xff")
    with pytest.raises(InputError, match=r"Excel.*save the sheet as CSV"):
        given(file=tmp_path / "a.XLSX")


FILES = {  # Each text has so many lines that are neither items nor skipped.
    "A title\n4 10\n" + rows("{v} {w}"): 1,
    "4\n1 30 6\n2 8 1\n3 7 1\n4 18 4\n10\n": 2,
    "My trip\nItem,Weight,Value,Capacity\n" + rows("a{i},{w},{v},10") + "Total,12,63,\n": 1,
    UKP: 4,
    SECTION: 4,
}


@pytest.mark.parametrize("text", FILES)
@pytest.mark.parametrize("seed", range(3))
def test_after_damage_every_line_is_read_or_skipped_or_the_file_refused(read, text, seed):
    rng, clean = random.Random(seed), items_of(read(text))
    for at, line in enumerate(lines := text.splitlines()):
        cut = rng.randrange(len(line) + 1)
        for damaged in (
            "oops",
            f"oops {line}",
            line[:cut] + "@" + line[cut:],
            f"{line} 5 5",
            f"# {line}",
        ):
            changed = [*lines[:at], damaged, *lines[at + 1 :]]
            try:
                found = read("\n".join(changed))
            except InputError:
                continue
            if any(each.error for each in found.instances):
                continue
            items, skipped = items_of(found), skipped_lines(found.notes)
            unread = sum(map(bool, changed)) - len(items.weights) - len(skipped)
            assert unread in (FILES[text], FILES[text] - (at + 1 in skipped)), changed
            assert items[:3] == clean[:3] or at + 1 in skipped, changed
