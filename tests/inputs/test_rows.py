"""The shared reader numbers lines, splits cells and reports what was skipped."""

import pytest

from vuelta.service.errors import InputError
from vuelta.service.inputs import rows
from vuelta.service.inputs.rows import NOTHING, SPACES, Row, SkippedLines, numbered_lines


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("chunk", [1, 3, 1000])
def test_lines_keep_their_numbers_with_any_line_end_and_across_chunks(monkeypatch, end, chunk):
    monkeypatch.setattr(rows, "CHUNK_CHARACTERS", chunk)
    text = end.join(["a", "", "  ", "\t", "", "", "b c", ""])
    assert list(numbered_lines(text)) == [(1, "a"), (4, "\t"), (7, "b c")]


@pytest.mark.parametrize(
    ("line", "delimiter", "cells"),
    [
        ('a , "b, c",,"5"" nail"', ",", ["a", "b, c", "", '5" nail']),
        ("\t1\t\t", "\t", ["", "1", "", ""]),
        (' a   "b c" ', " ", ["a", "b c"]),
        (' a \t"b c" ', SPACES, ["a", "b c"]),
        (" 011 ", NOTHING, ["0", "1", "1"]),
    ],
)
def test_a_line_has_the_same_cells_alone_and_among_others(line, delimiter, cells):
    assert rows.split_cells(line, delimiter) == cells
    assert list(rows.split_rows([(7, line)], delimiter)) == [Row(7, cells)]


def test_a_row_that_spans_lines_has_the_number_of_its_first():
    found = rows.split_rows(numbered_lines('\n,,\n"a\nb",1\n\nc,2'), ",")
    assert list(found) == [Row(3, ["a\nb", "1"]), Row(6, ["c", "2"])]


def test_an_open_quotation_mark_is_refused_with_its_line():
    with pytest.raises(InputError, match="line 2: a quotation mark"):
        list(rows.split_rows(numbered_lines('a,1\n"b,2\nc,3'), ",", strict=True))


@pytest.mark.parametrize(
    ("line", "bare"),
    [("1 2 # three", "1 2"), ("// 1", ""), ("#REF!,1", "#REF!,1"), ("x = array([[1,", "[[1,")],
)
def test_comments_and_wrapping_go_but_a_failed_formula_stays(line, bare):
    assert rows.bare_cells(line) == bare


def test_skipped_lines_are_reported_by_kind():
    skipped = SkippedLines()
    skipped.add([7, 1, 2, 3], "comments")
    skipped.add([], "rules")
    skipped.add([4], "titles")
    assert skipped.notes() == ["Skipped as comments: lines 1-3, 7.", "Skipped as titles: line 4."]
    assert rows.skipped_note(range(1, 100, 2), "text")[0].endswith("21, 23 and 38 more.")


def test_only_an_unbroken_run_of_text_is_refused(monkeypatch):
    monkeypatch.setattr(rows, "MOST_SKIPPED", 2)
    skipped = SkippedLines()
    for line in range(1, 6):
        skipped.count(line, is_data=line == 3)
    with pytest.raises(InputError, match="line 6 is over the limit of 2"):
        skipped.count(6, is_data=False)
