import io
import re
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pytest

from vuelta.service.contract.cells import Entry
from vuelta.service.contract.pictures import Packed, Sack
from vuelta.service.errors import InputError
from vuelta.service.jobs.searching import serial
from vuelta.service.problems.knapsack.definition import Knapsack
from vuelta.service.problems.knapsack.items import ANY_NUMBER, Items
from vuelta.service.problems.knapsack.reading import published, raw_instance

KNAPSACK = Knapsack()
SECTION = "first\nn 2\nc 8\nz 50\ntime 0.00\n1,10,4,1\n2,40,3,1\n-----\n\n"
UKP = "## c: 1\nm: 2\n\nc: 8 \nbegin data\n4\t10\n3\t40\nend data \nbest 80\n7 7\n"
CAMP = {"capacity": "5.5", "weights": "4,1.25,2", "values": "10,4.5,3", "names": "tent,Gas can,map"}


def given(**options):
    return KNAPSACK.read(KNAPSACK.options(**options))


def items_of(read):
    return Items.from_text(read.instances[0].data)


def best_value(instance):
    tree = KNAPSACK.tree("core-1", {}, instance, "best")
    [filling] = serial.solve(tree, "best", by_instance=True).solutions
    assert KNAPSACK.check({}, instance, filling) is None
    return KNAPSACK.describe({}, instance, filling, None)["value"]


@pytest.fixture
def read(tmp_path):
    def read(text, name="items.txt", **options):
        (tmp_path / name).write_bytes(text.encode())
        return given(file=tmp_path / name, **options)

    return read


def test_public_files_give_their_answers(corpus):
    rows = [line.split("\t") for line in (corpus / "answers.tsv").read_text().splitlines()]
    answers = {name: answer for name, answer, _ in rows if name.startswith("knapsack/")}
    assert answers
    for name, answer in answers.items():
        batch = re.findall(r"^z (\d+)", (corpus / name).read_text(), re.MULTILINE)
        values = [str(best_value(it.data)) for it in given(file=corpus / name).instances]
        assert values == (batch or answer.split()[:1]), name


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("2 8\n10 4\n40 3", {}),
        ("\ufeffA title\n# value, weight\n2,8\n\n10.0,4\n 40 ; 3e0 \n1 1\n\x1a", {}),
        ("2 8\n4 10\n3 40\n", {"columns": "Weight, Value"}),
        ("2 99\n10 4\n40 3\n", {"capacity": 8}),
        ("2\n0 10 4\n1 40 3\n8\n", {}),
        ("2\n8\n10 4\n40 3\n", {"columns": "value,weight"}),
        ("2\n4 10\n3 40\n8\n", {"columns": "weight,value"}),
        (SECTION, {}),
        ("first,,,\nn 2,,,\nc 8,,,\n1,10,4,1\n2,40,3,1\n", {}),
        (UKP, {}),
        ("weight,value\n4,10\n3,40\n", {"capacity": 8}),
        (
            'My weights, my values\n\n"VALUE ($)";Id;Weight_kg\n10;7;4\n;;\n40;9;3\n',
            {"capacity": 8},
        ),
        ("Profit  Weight\n$10  4kg\n$40  3kg\n", {"capacity": 8}),
        (
            "\tvalue/weight\tweight\tvalue\n\t2.5\t4\t10\n\t13\t3\t40\nTotal\t\t7\t50",
            {"capacity": 8},
        ),
    ],
)
def test_layouts(read, text, options, newline):
    items = items_of(read(text.replace("\n", newline), **options))
    assert items[:3] == (8, [4, 3], [10, 40])


def test_notes_tell_the_copies_and_the_columns(read):
    assert read("1 8\n10 4").notes == ["One copy of each item.", "Columns read as value, weight."]
    assert read(UKP).notes == [
        "Unlimited copies of each item.",
        "Columns read as weight, value.",
        "Skipped as titles, comments or other text: lines 1, 9-10.",
    ]
    assert read(UKP, copies=3).notes[0] == "3 copies of each item."
    assert items_of(read("1 8\n10 4", name="a.UKP")).copies == [ANY_NUMBER]
    assert read("Item,Colour,Value,Weight\na,red,1,2", capacity=1).notes[1] == (
        "Columns read: weight from 'Weight', value from 'Value', name from 'Item';"
        " not used: 'Colour'."
    )


def test_a_spreadsheet_gives_names_and_copies(read):
    text = 'Name,Qty,Weight,Value\n"tent, big",2,4,10\nmap,1,1,1\nmap,unlimited,2,2\n,0,3,3\n'
    items = items_of(read(text, capacity=8))
    assert items.names == ["tent, big", "map (item2)", "map (item3)", "item4"]
    assert items.copies == [2, 1, ANY_NUMBER, 0]


@pytest.mark.parametrize(
    "text",
    [
        "weight,value\n1.5,1234\n",
        'weight,value\n1.5,"1,234"\n',
        "weight;value\n1,5;1.234\n",
        "weight;value\n1,500 kg;1\u00a0234,00 €\n",
    ],
)
def test_decimal_marks(read, text):
    assert items_of(read(text, capacity=2)) == Items(20, [15], [1234], [1], 1, 0, [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected a first line"),
        ("3 8\n10 4\n40 3\n", "3 items are announced, but 2 are listed"),
        ("1 8\n10 4\n40 3\n", "line 3: expected the end"),
        ("2 8\n10 4\n40\n", "line 3: expected value,weight"),
        ("2 8\n10 4\n40 -3\n", "line 3: the weight '-3' is negative"),
        ("2 8\n10 4\n40 1,5\n", "line 3: expected value,weight"),
        ("2\n8\n10 4\n40 3\n", "give --columns"),
        ("2\n0 10 4\n1 40 3\n", "capacity"),
        ("2\n10 4 1\n40 3 1\n8\n", "must number the items"),
        ("99999999999 8\n", "over the limit"),
        (UKP.partition("end")[0], "'end data' is missing"),
        (UKP + UKP, "a second 'begin data'"),
        (SECTION.replace("2,40,3,1", "2,40,3"), "line 7: expected index"),
        ("name,weight,value\ntent,4\n", "line 2: the value is missing"),
        ("name,weight,value\ntent,4,5,10\n", "line 2 has more cells"),
        ('weight,value,name\n4,10,"tent\n3,40,map\n', "line 2: a quotation mark"),
        ("weight (kg),weight (lb),value\n1,2,3\n", "the weight may be"),
        ("weight,value\n4 kg,1\n300,2\n", "different units"),
        ('weight,value\n4,"1,234"\n', "'1,234' (line 2) may be a decimal mark or separate"),
        ("weight;value\n1,5;2.5\n", "mixed"),
        ("name,weight,value\na,1,2\nSubtotal,1,2\nb,3,4\n", "line 3 looks like totals"),
        ("name,weight,value\na,1,2\nb,3,4\n,4,6\n", "line 4 looks like totals"),
        ("weight,value\n1,2\n\nname,weight,value\na,1,2\n", "line 4"),
        ("name,weight,value\n", "no items"),
        ("name,weight,value\na,1,2\n", "give it with --capacity"),
    ],
)
def test_bad_files_are_refused(read, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(text)


@pytest.mark.parametrize("rule", ["-----\n", ""])
def test_a_bad_instance_of_a_batch_is_kept_with_its_line(read, rule):
    sections = [SECTION, SECTION.replace("first", "second").replace("n 2", "n 3"), SECTION]
    first, second, third = read("".join(sections).replace("-----\n", rule or "\n")).instances
    assert (first.name, first.error, best_value(third.data)) == ("first", None, 50)
    assert (second.name, second.line) == ("second", 10)
    assert second.error == "3 items are announced, but 2 are listed"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": None}, "give a file, or"),
        ({"capacity": None}, "--capacity"),
        ({"values": "1"}, "2 weights but 1 values"),
        ({"names": "a"}, "2 weights but 1 names"),
        ({"weights": "1,,2"}, "the weight is missing"),
        ({"weights": "1,nan"}, "'nan' is not a number"),
        ({"copies": "1.5"}, "--copies must be a whole number"),
        ({"weights": "0,4", "copies": "unlimited"}, "unbounded: item1"),
        ({"capacity": 2**63}, "weights are too large"),
        ({"capacity": "1e9999"}, "too large"),
        ({"values": [10**18, 1]}, "values are too large"),
        ({"values": ["1e-17", 100]}, "fewer than 17 decimals"),
        ({"capacity": 10**12, "values": [10**9, 1], "copies": "unlimited"}, "too large"),
        ({"columns": "value,weight"}, "no file is given"),
        ({"file": "items.csv"}, "not both"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        given(**{"capacity": 4, "weights": "1,2", "values": "3,4", **options})


@pytest.mark.parametrize(
    ("module", "limit", "text"),
    [
        (raw_instance, "MOST_ITEMS", "weight,value\n1,1\n1,1"),
        (raw_instance, "MOST_BUNDLES", SECTION),
        (raw_instance, "MOST_INSTANCES", SECTION * 2),
        (published, "LONGEST_LINE", SECTION),
    ],
)
def test_limits(read, monkeypatch, module, limit, text):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(InputError, match="the limit of 1"):
        read(text, capacity=8)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"1 8\n10 4")))
    assert items_of(given(file="-")).values == [10]


def test_python_values_are_stored_as_options():
    names = ["tent, big", 'a 5" nail']
    first = given(capacity=Decimal("5.5"), weights=np.array([4, 1.5]), values=(1, 2), names=names)
    assert first.params.keys() == {"capacity", "weights", "values", "names"}
    assert items_of(first) == Items(55, [40, 15], [1, 2], [1, 1], 1, 0, names)
    assert given(**first.params) == first


def test_a_result_and_its_picture():
    instance = given(**CAMP).instances[0].data
    assert KNAPSACK.describe({}, instance, [1, 1, 0], 150) == {
        "value": "14.5",
        "weight": "5.25",
        "copies": [1, 1, 0],
        "bound": 15,
        "items": {"tent": 1, "Gas can": 1},
    }
    assert set(KNAPSACK.describe({}, instance, None, None).values()) == {None}
    assert KNAPSACK.picture({}, instance, [0, 1, 0]) == Sack(
        Decimal("5.5"), [Packed("Gas can", 1, Decimal("1.25"), Decimal("4.5"))]
    )


def test_items_are_found_by_number_and_by_name():
    instance = given(**CAMP, copies="2,1,1").instances[0].data
    assert KNAPSACK.entry({}, instance, "item1") == Entry((0,), is_amount=True)
    assert KNAPSACK.entry({}, instance, "gas can") == Entry((1,), is_amount=True)
    assert KNAPSACK.entry({}, None, "item9") == Entry((8,), is_amount=True)
    for name in ("item4", "item0", "rope"):
        with pytest.raises(InputError, match=name):
            KNAPSACK.entry({}, instance, name)


@pytest.mark.parametrize(
    ("filling", "fault"),
    [([1, 1], "2 entries"), ([0, 2, 0], "only 1"), ([0, -1, 0], "-1"), ([1, 0, 1], "weighs 6")],
)
def test_the_checker_names_the_fault(filling, fault):
    assert fault in KNAPSACK.check({}, given(**CAMP).instances[0].data, filling)


def test_the_definition_does_not_import_numba():
    code = f"import sys, {Knapsack.__module__}; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
