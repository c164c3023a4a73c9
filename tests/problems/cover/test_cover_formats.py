"""Matrices and JSON, as programs and people save them."""

import io
import json
import random

import numpy as np
import pandas as pd
import pytest

from tests.in_process import plan
from tests.slicing import solve
from vuelta.service import InputError
from vuelta.service.algorithms.exact_cover.dlx_file import DlxFile
from vuelta.service.contract.input_file import InputFile
from vuelta.service.problems.cover.reading import json_file, text_table

BITS = np.array([[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 0, 1]])
SETS = [np.flatnonzero(row).tolist() for row in BITS]
PLAIN, NAMED = pd.DataFrame(BITS), pd.DataFrame(BITS, list("ABCDX"), list("wxyz"))
CSV = PLAIN.to_csv(header=False, index=False)


def planned(text, **options):
    return plan("cover", {"file": InputFile("f", text), **options})


def read(text, **options):
    (content,) = planned(text, **options).files
    return DlxFile(content.text)


def sets_in(file):
    items = file.lines.items.split()
    assert file.matrix.primaries == items.index("|")
    return [sorted(map(items.index, line.split())) for line in file.lines.options]


def savetxt(**options):
    np.savetxt(out := io.StringIO(), BITS, **options)
    return out.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        *(CSV.replace(",", each) for each in (";", "\t", " ", ", ", "", " | ")),
        CSV.replace("0", "").replace("1", "x"),
        CSV.replace(",", ";").replace("0", "0,00").replace("1", "1,00"),
        "sep=,\nMy puzzle,,,\n,,,\n" + CSV + ",,,\n",
        "".join(f",{line},,\n" for line in CSV.splitlines()),
        "# A remark\n" + CSV,
        savetxt(),
        savetxt(fmt="%d", delimiter=","),
        PLAIN.to_csv(),
        PLAIN.to_csv(index=False),
        PLAIN.to_csv(header=False),
        PLAIN.astype(bool).to_csv(quoting=1),
        PLAIN.to_string(),
        PLAIN.to_json(orient="values"),
        PLAIN.to_json(orient="split"),
        PLAIN.to_json(orient="table"),
        str(BITS),
        repr(BITS.astype(float)),
        repr(BITS.astype(bool)),
        json.dumps({"matrix": BITS.astype(bool).tolist()}, indent=1),
        json.dumps(SETS),
        "\n".join(map(json.dumps, SETS)),
        json.dumps([[[each, 0] for each in row] for row in SETS]),
        json.dumps({"title": "T", "universe": [0, 1, 2, 3], "sets": SETS}),
        f"```json\n{SETS}\n```\n",
    ],
)
def test_every_spelling_gives_the_same_options(text):
    assert sets_in(read(text)) == SETS


@pytest.mark.parametrize(
    ("text", "options", "has_row_names"),
    [
        (NAMED.to_csv(), {}, True),
        (NAMED.to_csv(sep="\t", index_label="name"), {}, True),
        (NAMED.to_csv(index_label=False), {}, True),
        (NAMED.to_csv(index_label="#"), {}, True),
        (NAMED.to_csv().replace("0", ""), {}, True),
        (NAMED.to_csv(index=False), {}, False),
        (NAMED.T.to_csv(), {"rows": "items"}, True),
        (NAMED.to_string(), {}, True),
        (savetxt(header="w x y z"), {}, False),
        (NAMED.to_json(), {"rows": "items"}, True),
        (NAMED.to_json(orient="index"), {"rows": "options"}, True),
        (NAMED.to_json(orient="split"), {}, True),
        (NAMED.reset_index().to_json(orient="records"), {}, True),
        (NAMED.to_json(orient="records", lines=True), {}, False),
        (json.dumps(NAMED.to_dict("list")), {"rows": "items"}, False),
        (json.dumps([list("wxyz"), *BITS.tolist()]), {}, False),
        ('{"A":["w","x"],"B":["y","z"],"C":["w","y"],"D":["x","z"],"X":["z"]}', {}, True),
    ],
)
def test_names_are_kept(text, options, has_row_names):
    file = read(text, **options)
    assert (sets_in(file), file.matrix.names) == (SETS, list("wxyz"))
    assert (file.lines.names == list("ABCDX")) == has_row_names


def test_any_matrix_is_read_rightly_or_the_option_is_named():
    rng, asked = random.Random(1), 0
    for _ in range(150):
        width, height = rng.randint(1, 4), rng.randint(1, 4)
        frame = pd.DataFrame([[rng.randint(0, 1) for _ in range(width)] for _ in range(height)])
        header, index, sep = rng.random() < 0.5, rng.random() < 0.5, rng.choice(",;\t")
        if min(width, height) == 1:  # Its one row or column, numbered 0, looks like zeros.
            header = index = False
        text = frame.to_csv(header=header, index=index, sep=sep)
        try:
            file = read(text)
        except InputError as error:
            assert "say which with --" in str(error), text
            file, asked = read(text, header=header, row_names=index), asked + 1
        found = [[each for each in row if each < width] for row in sets_in(file)]
        assert found == [np.flatnonzero(row).tolist() for row in frame.to_numpy()], text
        assert file.matrix.primaries == width, text
    assert asked < 50


@pytest.mark.parametrize(
    ("text", "option", "readings"),
    [
        ("1 0\n0 1", "format", {"dlx": ["0 1"], "matrix": ["c1", "c2"]}),
        ("[[1,0],[0,1]]", "format", {"sets": ["1 0", "0 1"], "matrix": ["c1", "c2"]}),
        ("0,1\n1,0", "header", {"yes": ["0"], "no": ["c2", "c1"]}),
        ("0,1,1\n1,0,1", "row_names", {"yes": ["c1 c2", "c2"], "no": ["c2 c3", "c1 c3"]}),
        ('{"a":[1,1],"b":[0,1]}', "rows", {"options": ["c1 c2", "c2"], "items": ["a", "a b"]}),
    ],
)
def test_where_two_readings_fit_an_option_settles_it(text, option, readings):
    for value, expected in readings.items():
        with pytest.raises(InputError, match=f"--{option.replace('_', '-')} {value}"):
            read(text)
        assert read(text, **{option: value}).lines.options == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CSV + "1,0,2,0", "line 6, column 3: '2' is not 0 or 1"),
        (CSV + "1,0,,0", "line 6, column 3: the cell is empty"),
        (CSV + "#REF!,0,1,0", "'#REF!' is not 0 or 1"),
        (CSV + "1,0,1", "line 6 has 3 cells, and line 1 has 4"),
        (CSV + "#1,0,1,0", "line 6 may be a comment or a row"),
        ("1,l,0,0\n" + CSV, "'l' is not 0 or 1"),
        ("2,1,1,0\n2,0,0,1", "'2' is not 0 or 1"),
        ("5 4\n" + CSV.replace(",", " "), "a line of sizes"),
        ("My own puzzle\n" + CSV.replace(",", " "), "If it is a title"),
        ("a,b,a,c\n" + CSV, "'a' is named twice"),
        ("a b,a_b,c,d\n" + CSV, "would both be written"),
        (NAMED.to_csv() + "Total,1,1,1,1", "looks like totals"),
        ("x,,\n,x,", "an empty column"),
        (str(np.eye(50, dtype=int)), "a part left out"),
        ("[[1,2],[3", "not valid JSON"),
        ("[{1, 2}, {3}]", "not valid JSON"),
        ("[]", "no sets"),
        ("[[]]", "no items"),
        ("[1,2,3]", "not a list"),
        ("[[1,2],[3,3]]", "list 2 has '3' twice"),
        ('[[1,2],["2"]]', "both as text and without quotes"),
        ("[[2,null]]", "an item is text"),
        ("[[2,NaN]]", "an item is text"),
        ('[["\\ud800"]]', "half of a Unicode character"),
        ('{"A":[1],"A":[2]}', "the key 'A' twice in one object"),
        ('{"U":[1,2],"S":[[1],[2]]}', "some sets hold lists"),
        ('{"items":[1,2],"sets":[[1],[3]]}', "'3' is not one of the listed items"),
        ('{"sets":[[1],[2]],"costs":[3,4]}', "'costs' is not read"),
        ("[[1],[2]]\n[[1],[3]]", "one problem in a file"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("[" * 500 + "]" * 500, "a nested list", id="less deep"),
        pytest.param(f"[[{'9' * 5000}]]", "thousands of digits", id="long number"),
        pytest.param(" \n" * 100_000, "it is blank", id="blank"),
    ],
)
def test_a_fault_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError) as error:
        planned(text)
    assert cause in str(error.value)


@pytest.mark.parametrize(
    ("module", "limit", "text"),
    [
        (json_file, "MOST_MEGABYTES", "[[1]]"),
        (json_file, "MOST_CONTAINERS", "[[1]]"),
        (text_table, "MOST_CELLS", CSV),
        (text_table, "MOST_CELLS", savetxt()),
        (text_table, "MOST_OPTIONS", CSV),
        (text_table, "LONGEST_LINE", CSV),
    ],
)
def test_input_past_a_limit_is_refused(module, limit, text, monkeypatch):
    monkeypatch.setattr(module, limit, 0)
    with pytest.raises(InputError, match="a limit of 0"):
        planned(text)


def test_listed_items_must_be_covered_unless_they_are_secondary():
    assert planned('{"items":[1,2,3],"A":[1],"B":[2]}').spec.impossible.endswith("item 3")
    matrix = read('{"primary":[1,2],"secondary":[3],"options":[[1,3],[2]]}').matrix
    assert (matrix.names, matrix.primaries) == (["1", "2", "3"], 2)


def test_an_empty_row_keeps_its_number_and_what_is_skipped_is_reported():
    text = "Title,,,\n# remark\n1,1,0,\n0,0,0,\n0,0,1,"
    assert read(text).matrix.numbers.tolist() == [1, 3]
    assert planned(text).spec.notes[1:] == [
        "Items: 3 primary and 0 secondary. Options: 2.",
        "Skipped as comments: line 2.",
        "Skipped as titles: line 1.",
        "Skipped as empty: 1 of the columns at its sides.",
        "Skipped as having no primary item: option 2.",
    ]


def test_a_job_from_a_matrix_is_queried_by_its_names_and_verified(client, tmp_path):
    (tmp_path / "m.csv").write_text(NAMED.rename({"B": "Set B"}, axis=0).to_csv())
    job = solve(client, "cover", file=tmp_path / "m.csv", find="all")

    def where(*conditions):
        return [each["solution"] for each in job.solutions(conditions)]

    assert job.solutions()[0] == {"solution": [1, 2], "options": ["A: w x", "Set B: y z"]}
    assert where("A") == where("name=Set B") == where("Set B") == where("x w") == [[1, 2]]
    assert where("not A") == where("name!=A") == where("option=3") == where("option=C") == [[3, 4]]
    with pytest.raises(InputError, match="no option is named 'Q'"):
        where("name=Q")
    outcomes = {row["outcome"] for row in job.verify(recount=True, processes=1)}
    assert "mismatch" not in outcomes and "ok" in outcomes
