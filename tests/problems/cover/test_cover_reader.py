import pytest

from tests.in_process import plan
from vuelta.service import InputError
from vuelta.service.algorithms.exact_cover import lines, reader
from vuelta.service.algorithms.exact_cover.dlx_file import DlxFile
from vuelta.service.contract.input_file import InputFile

CLEAN = "a 1:2|b c | x\na b x:red\nc x:red\nb c\n"


def spec(text, **options):
    return plan("cover", {"file": InputFile("f.dlx", text), **options}).spec


def arrays(text):
    matrix = DlxFile(text).matrix
    fields = "low", "high", "starts", "items", "colours", "numbers"
    return [matrix.names, *(getattr(matrix, name).tolist() for name in fields)]


def test_it_reads_the_whole_format():
    assert arrays(CLEAN) == [
        ["a", "b", "c", "x"],
        [1, 1, 1],
        [1, 2, 1],
        [0, 3, 5, 7],
        [0, 1, 3, 2, 3, 1, 2],
        [0, 0, 1, 0, 1, 0, 0],
        [1, 2, 3],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\t").replace("\n", "\t\t\n"),
        "| A title: a|b\n\n  " + CLEAN.replace("\n", "\n \n   | a remark\n"),
        CLEAN.strip(),
    ],
)
def test_a_file_as_people_save_it_is_the_same(text, tmp_path):
    (tmp_path / "f").write_bytes(text.encode())
    (content,) = plan("cover", {"file": tmp_path / "f"}).files
    assert arrays(content.text) == arrays(CLEAN)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "f.dlx: it names no items"),
        ("| a\n\n", "it names no items"),
        ("a b\n\n| c\na\nb c", "f.dlx: line 5: 'c' is not one of the items, which line 1 names"),
        ("\na b a", "line 2: item 'a' is named twice"),
        ("a | a", "named twice"),
        ("a b\na\nb a b", "line 3: item 'b' is in this option twice"),
        ("a | x\na x:1 x:1", "line 2: item 'x' is in this option twice"),
        ("a | x | y", "line 1: it has a second bar"),
        ("a b\na:1 b", "line 2: 'a:1' gives a colour to a primary item"),
        ("a | x\na x:", "no colour after"),
        ("a | x\na :1", "':1' is not one of the items"),
        ("a | 2|x", "secondary, so it can have no multiplicity"),
        ("3:2|a", "lower bound above"),
        ("0|a", "upper bound is 0"),
        ("a b|x y", "spaces around the bar"),
        ("-1|a", "is no item"),
        ("a:b", "is no item"),
        ("My puzzle\na b\na b", "a title above them must begin with |"),
        ("# puzzle\na b\na b", "A comment must begin with |"),
        ("a b\na\n# the rest\nb", "A comment must begin with |"),
        ("a b\na\nb | last", "a comment needs a line of its own"),
        ("a b\nA b", "did you mean 'a'"),
        ("a b\n\na\xa0b", "line 3 has the space U+00A0"),
        ("a b\na | b", "An option has no bar"),
        ("a,b,c\na,b", "by spaces alone"),
        ("a; b; c\na; b", "by spaces alone"),
        ("// Dominoes\n// Two cells\na b\na b", "line 1: '// Dominoes' looks like a comment"),
        ("# a b\na\nb", "'#' looks like a comment"),
        ("a b # cells\na\nb", "'#' looks like a comment"),
        ("< a b c >\na b;\nc;", "miniexact's format"),
        ("< a b c >\na b\nc", "miniexact's format"),
        ("p xc 3 0\n1 2 0\n3 0", "DIMACS"),
        ("c two sets\np xc 3 0\n1 2 0\n3 0", "DIMACS"),
        ("p xc 2 0\n1 0\n2 0", "DIMACS"),
        ("2 2\na b\na\nb", "a line of sizes"),
        ("3 2\na b c\na\nb c", "a line of sizes"),
        ("items: a b\na\nb", "looks like a label"),
        ("Items a b\na\nb", "looks like a label"),
        ("a b / x\na x\nb", "'/' is in no option"),
        ("1 2\n3 4\n1 3", "A list of sets needs such a line"),
        ("hello", "it has no options"),
        ("[a] [b]\n[a]\n[c]", "line 3: '[c]' is not one of the items"),
        ("0 1 2\n0 1\n1 3", "line 3: '3' is not one of the items"),
        ("a b\n" + "a " * 1000, "item 'a' is in this option twice"),
    ],
)
def test_a_malformed_file_gets_its_line_and_cause(text, cause):
    with pytest.raises(InputError) as error:
        spec(text)
    assert cause in str(error.value)


def test_an_option_with_no_primary_item_is_dropped_and_the_others_keep_their_numbers(caplog):
    text = "a | x\nx\n\na x\nx:1"
    assert spec(text).notes[1:] == ["Skipped as having no primary item: lines 2, 5."]
    assert "lines 2, 5" in caplog.text
    assert DlxFile(text).matrix.numbers.tolist() == [2]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a b c\na", "no option covers item b"),
        ("3|a\na\na", "item a must be covered 3 times"),
    ],
)
def test_an_item_that_cannot_be_covered_is_the_reason(text, reason):
    assert spec(text).impossible.startswith(reason) and not spec(text).branches


@pytest.mark.parametrize("text", ["a", "a #\na", "[[1],[2]]"])
def test_a_doubtful_file_is_taken_as_it_stands_on_request(text):
    assert spec(text, format="dlx").impossible.startswith("no option covers item")


@pytest.mark.parametrize(
    ("module", "limit"), [(lines, "MOST_OPTIONS"), (reader, "MOST_ITEMS"), (reader, "MOST_ENTRIES")]
)
def test_input_past_a_limit_is_refused(module, limit, monkeypatch):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(InputError, match="over the limit of 2"):
        spec(f"| {limit}\n{CLEAN}")
