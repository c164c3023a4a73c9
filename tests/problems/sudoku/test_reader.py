import io
import json
import random
import re

import numpy as np
import pandas
import pytest

from tests.problems.skipped import skipped_lines
from tests.problems.sudoku.puzzles import (
    EASY,
    SMALL,
    TWO_WAYS,
    brute_force,
    full_grid,
    random_puzzle,
    rows,
)
from vuelta.service.errors import InputError
from vuelta.service.problems.sudoku.definition import Sudoku
from vuelta.service.problems.sudoku.grid import digits
from vuelta.service.problems.sudoku.reading import reader
from vuelta.service.problems.sudoku.reading.reader import read_puzzles, read_source

ZEROS = EASY.replace(".", "0")
FULL = full_grid(random.Random(0), 9)
SOLVED = "".join(str(digit) for row in brute_force(EASY)[0][0] for digit in row)
OPEN_ROW = EASY[:27] + "." * 9 + EASY[36:]
LARGE = random_puzzle(random.Random(0), 16, 150)
HEX = LARGE.replace("G", "0")


def grid(puzzle, between="", blank=".", side=9, row="{}"):
    cells = rows([blank if cell == "." else cell for cell in puzzle], side)
    return "".join(row.format(between.join(line)) + "\n" for line in cells)


def ruled(puzzle, rule, bar="|", between=""):
    lines = [bar.join(between.join(part) for part in rows(row, 3)) for row in rows(puzzle)]
    return f"\n{rule}\n".join("\n".join(band) for band in rows(lines, 3)) + "\n"


def numbers(puzzle, form):
    side = round(len(puzzle) ** 0.5)
    return "\n".join(" ".join(map(form.format, row)) for row in rows(digits(puzzle), side))


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "puzzles").write_bytes(text.encode())
        return read_puzzles(str(tmp_path / "puzzles"))

    return read


LAYOUTS = {
    "dots": EASY,
    "zeros": ZEROS,
    **{blank: EASY.replace(".", blank) for blank in "Xx_-*"},
    "count first": f"49151\n{EASY}",
    "seven-digit count": f"1000000\n{EASY}",
    "title and date": f"Hardest110626\n2024-01-31\n{EASY}",
    "comments": f"# {TWO_WAYS}\n// 123456789\n{EASY} # easy",
    "hash and rating": f"00015097c6c3 {ZEROS}  7.2",
    "long hash": f"{'0123456789abcdef' * 4} {ZEROS}",
    "count and solution": f"{EASY}:1:{FULL}",
    "csv": f",quizzes,solutions\n0,{ZEROS},{FULL}",
    "solution first": f"{SOLVED},{ZEROS}",
    "partly solved": f"{EASY},{SOLVED[:9]}{EASY[9:]}",
    "quoted csv": f'"id";"puzzle"\n"No. 1";"{ZEROS}";"{FULL}"\n;;',
    "spaced line": " ".join(EASY),
    "json": json.dumps(rows(digits(EASY))),
    "json objects": json.dumps(
        {"id": 7, "board": rows(digits(EASY)), "solution": SOLVED, "tags": []}
    ),
    "hodoku": ":0000:x:" + EASY.replace("3", "+3") + ":::",
    "followed by its solution": f"{EASY}\nSolution:\n{grid(SOLVED)}",
    "slashes": "/".join(rows(EASY)),
    "source": f"board = {rows(digits(EASY))}",
    "a column for each cell": ",".join(f"c{at}" for at in range(81)) + "\n" + ",".join(ZEROS),
    "pandas with a gap": pandas.DataFrame(rows(digits(EASY))).to_csv().replace("\n", "\n\n", 1),
    "minus one": grid(EASY, " ", "-1"),
    "python none": grid(EASY, ", ", "None", row="[{}],"),
    "numpy savetxt": numbers(EASY, "{:.18e}"),
    "numpy print": str(np.array(rows(digits(EASY)), float)),
    "numpy repr": repr(np.array(rows(digits(EASY)), np.uint8)),
    "pandas": pandas.DataFrame(rows(digits(EASY))).to_csv(),
    "pandas without index": pandas.DataFrame(rows(digits(EASY))).to_csv(index=False),
    "lettered rows": "  1 2 3 4 5 6 7 8 9\n"
    + "".join(
        f"{name} {row}\n"
        for name, row in zip("ABCDEFGHI", grid(EASY, " ").splitlines(), strict=True)
    ),
    "rows": grid(EASY),
    "titled rows": "Grid 01\n" + grid(ZEROS),
    "numbered rows": "1001\n" + grid(ZEROS),
    "spaced rows": grid(EASY, " ", row="  {} "),
    "double-spaced rows": grid(EASY, row="{}\n"),
    "python rows": grid(ZEROS, ", ", row="[{}],"),
    "bands": ruled(EASY, "", " "),
    "ruled": ruled(EASY, "-" * 11),
    "ruled like a row": ruled(EASY, "---|---|---"),
    "ruled like another row": ruled(EASY, "-" * 17, " ", " "),
    "crosses": ruled(EASY, "------+-------+------", " | ", " "),
    "framed": f".-------.-------.\n{ruled(EASY, ':------ ------:')}'-------'-------'",
    "box drawing": ruled(EASY, "───┼───┼───", "│"),
    "table": grid(EASY, " | ", " ", row="| {} |"),
    "spreadsheet": "a,b,c,d,e,f,g,h,i\n" + grid(EASY, ",", "") + ",,,,,,,,\n",
    "tabs": grid(EASY, "\t", ""),
    "trailing separator": grid(EASY, ";", "", row="{};"),
    "empty first column": grid(EASY, ",", "", row=",{}"),
    "floats": numbers(EASY, "{:.1f}"),
}


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(read, layout, ending):
    text = LAYOUTS[layout].replace("\n", ending)
    assert [(p.data, p.error) for p in read("\ufeff" + text)] == [(EASY, None)]
    assert [(p.data, p.error) for p in read(f"{text}{ending * 2}{text}")] == [(EASY, None)] * 2


@pytest.mark.parametrize("text", [grid(OPEN_ROW, ",", ""), grid(OPEN_ROW, " ", "-")])
@pytest.mark.parametrize("copies", [1, 2])
def test_a_row_of_blanks_is_no_rule(read, text, copies):
    assert [p.data for p in read("\n".join([text] * copies))] == [OPEN_ROW] * copies


@pytest.mark.parametrize(
    ("text", "puzzle"),
    [
        (LARGE, LARGE),
        (LARGE.replace(".", "0"), LARGE),
        (HEX.lower(), HEX),
        (grid(HEX, side=16), HEX),
        (grid(HEX, " ", side=16), HEX),
        (numbers(LARGE, "{:2}"), LARGE),
        (numbers(LARGE, "{:02}"), LARGE),
        (grid("." * 256, side=16), "." * 256),
        (SMALL, SMALL),
        (f"7,{SMALL},easy", SMALL),
        (grid(SMALL, " ", side=4), SMALL),
    ],
)
def test_other_sizes(text, puzzle):
    assert [p.data for p in read_puzzles(text)] == [puzzle]
    assert read_puzzles(puzzle)[0].data == puzzle


def test_hex_zero_is_sixteen():
    full = full_grid(random.Random(0), 16)
    assert digits(HEX) == digits(LARGE)
    assert digits(read_puzzles(full.replace("G", "0"))[0].data) == digits(full)
    assert read_source(HEX).notes == [reader.HEX_NOTE]


def test_sizes_mix(read):
    text = f"{SMALL}\n{grid(HEX, side=16)}{SMALL}\n{grid(EASY)}{LARGE}\n{grid(SMALL, side=4)}{EASY}"
    assert [p.data for p in read(text)] == [SMALL, HEX, SMALL, EASY, LARGE, SMALL, EASY]
    assert [p.data for p in read(f"{SMALL}\n" * 16)] == [SMALL] * 16


FAULTS = {
    "7...7" + "." * 76: "r1c1 and r1c5 are both 7, in one row",
    "5" + "." * 9 + "5" + "." * 70: "r1c1 and r2c2 are both 5, in one box",
    FULL[1] + FULL[1:]: "r1c1 and r1c2 are both",
    EASY[:80]: "80 cells",
    EASY + "1": "82 cells",
    EASY[:30]: "30 cells",
    SMALL[:15]: "15 cells",
    "." * 625: "25×25 sudokus are not supported",
    f"3,{ZEROS[1:]},{FULL}": "80 cells",
    "o" + EASY[1:]: "r1c1 is 'o'",
    "5" + SMALL[1:]: "no digit of a 4×4",
    "0" + LARGE[1:]: "0 and G",
    "1,3.6008E+79,1.36E+80": "spreadsheet",
    f"{EASY} {TWO_WAYS[::-1]}": "several puzzles",
    grid(EASY[:72]): "8 rows",
    grid(EASY, ",", "").replace(",3,", ",NaN,", 1): "NaN on line",
    f":0000:x:{'!'.join(EASY[:30])}{EASY[30:]}:::": "cells|nearly a puzzle",
    grid(EASY).replace("4.91", "4.9"): "has 8 cells, not 9",
    grid(EASY).replace("4.91", "4l91"): "r2c2 is 'l'",
    grid(HEX[:240], side=16): "15 rows",
}


@pytest.mark.parametrize(("text", "message"), FAULTS.items(), ids=FAULTS.values())
def test_an_invalid_puzzle_is_refused_alone_and_marked_in_a_batch(read, text, message):
    with pytest.raises(InputError, match=message):
        read_puzzles(text + "\n")
    before, invalid, after = read(f"{EASY}\n\n{text}\n\n{grid(EASY)}")
    assert (before.data, before.error, after.data, after.error) == (EASY, None, EASY, None)
    assert invalid.line == 3
    assert re.search(message, invalid.error)


def test_nearly_a_puzzle_is_never_a_title(read):
    assert [bool(p.error) for p in read(f"{ZEROS[:80]}\n{ZEROS}")] == [True, False]


def test_titles_name_puzzles_and_stray_words_are_reported():
    titled = read_source(f"Grid 01\n{grid(EASY)}Grid 02\n{grid(EASY)}")
    assert [p.name for p in titled.puzzles] == ["Grid 01", "Grid 02"]
    assert titled.notes == ["Skipped as titles, which name the puzzles: lines 1, 11."]
    assert [p.name for p in read_puzzles(f"puzzle\n{EASY}\n{EASY}")] == [None, None]
    assert "text: line 2" in read_source(f"{EASY}\noops\n{EASY}").notes[0]


def test_line_numbers_hold_in_a_long_file(read):
    puzzles = read(f"{EASY}\r\n" * 20_000 + "11" + "." * 79)
    assert [(p.line, p.error) for p in puzzles if p.error] == [
        (20_001, "r1c1 and r1c2 are both 1, in one row")
    ]


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(grid(EASY).encode())))
    assert read_puzzles("-")[0].data == EASY


def test_what_holds_no_puzzle_is_refused(read):
    with pytest.raises(InputError, match="cannot read"):
        read_puzzles("missing/top95.txt")
    for text in "", "puzzle,solution\n", "words\n" * 2000 + EASY:
        with pytest.raises(InputError, match="holds no sudoku"):
            read(text)
    with pytest.raises(InputError, match="limit of 4,000,000 lines"):
        read("\n" * 4_000_001)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("# a remark", "10,000 comments"),
        ("some words", "10,000 comments"),
        (EASY[1:], "10,000 invalid puzzles in a row, from line 2: the puzzle has 80 cells"),
    ],
)
def test_a_huge_file_of_something_else_meets_a_limit(read, line, message):
    with pytest.raises(InputError, match=message):
        read(f"{EASY}\n" + f"{line}\n" * 10_001)


@pytest.mark.parametrize("puzzle", [EASY, OPEN_ROW])
@pytest.mark.parametrize(
    ("form", "bar", "between"), [("|{}|", "|", ""), ("{}", "|", ""), ("| {} |", " | ", " ")]
)
def test_between_bars_a_space_is_a_blank(puzzle, form, bar, between):
    lines = ruled(puzzle, "---+---+---", bar, between).replace(".", " ").splitlines()
    text = "\n".join(form.format(line).rstrip() for line in lines)
    assert [each.data for each in read_puzzles(text)] == [puzzle]


def test_without_bars_spaces_are_named_as_the_cause(read):
    for text in grid(EASY, blank=" "), EASY.replace(".", " "):
        with pytest.raises(InputError, match="spaces seem to stand for blanks"):
            read(text)


def test_json_that_would_lose_a_puzzle_or_is_too_deep_is_refused(read):
    with pytest.raises(InputError, match="the key 'a' twice"):
        read(f'{{"a": "{EASY}", "a": "{OPEN_ROW}"}}')
    with pytest.raises(InputError, match="nested too deeply"):
        read('{"a":' * 700 + "1" + "}" * 700)


def test_python_values(tmp_path):
    (tmp_path / "one").write_text(grid(EASY))
    for puzzle in tmp_path / "one", digits(EASY), rows(EASY), np.array(rows(digits(EASY))):
        assert Sudoku().read(Sudoku.options(puzzle=puzzle)).params == {"puzzle": EASY}
    batch = Sudoku().read(Sudoku.options(puzzle=[EASY, rows(digits(LARGE), 16)]))
    assert [p.data for p in batch.instances] == [EASY, LARGE]


@pytest.mark.parametrize("failure", ["#DIV/0!", "#N/A", "#REF!"])
def test_a_failed_formula_is_no_comment(tmp_path, failure):
    file = tmp_path / "puzzles.csv"
    file.write_text(f"{failure},{SOLVED}\n{EASY},{failure}\n{failure}\n# a remark\n")
    lost, kept, bare = read_puzzles(str(file))
    assert (kept.data, kept.error) == (EASY, None)
    assert failure in lost.error and failure in bare.error


def test_json_may_hold_several_puzzles_by_name():
    with_nulls = [[digit or None for digit in row] for row in rows(digits(EASY))]
    found = read_puzzles(json.dumps({"easy": with_nulls, "more": [SMALL, rows(EASY), 7]}, indent=1))
    assert [(p.name, p.data) for p in found[:3]] == [
        ("easy", EASY),
        ("more", SMALL),
        ("more", EASY),
    ]
    assert "is no puzzle" in found[3].error


def test_the_digits_may_be_a_to_p():
    lettered = "".join("-ABCDEFGHIJKLMNOP"[digit] for digit in digits(LARGE))
    for text in (lettered, grid(lettered, side=16), grid(lettered.lower(), " ", side=16)):
        (puzzle,) = read_puzzles(text)
        assert digits(puzzle.data) == digits(LARGE) == digits(read_puzzles(puzzle.data)[0].data)
    assert Sudoku().picture({}, puzzle.data, [[1, 16]]).cells == [["A", "P"]]


@pytest.mark.parametrize("side", [6, 12, 25])
@pytest.mark.parametrize("between", [" ", ","])
def test_another_size_is_named(read, side, between):
    numbers = [
        [(row + column) % side * (column % 2) for column in range(side)] for row in range(side)
    ]
    for text in "\n".join(between.join(map(str, row)) for row in numbers), json.dumps(numbers):
        with pytest.raises(InputError, match=f"{side}×{side} sudokus are not supported"):
            read(text)


@pytest.mark.parametrize("layout", ["dots", "csv", "titled rows", "crosses", "pandas", "hodoku"])
@pytest.mark.parametrize("seed", range(3))
def test_after_damage_every_line_is_read_or_skipped_and_a_loss_is_reported(layout, seed):
    rng, lines = random.Random(seed), f"{LAYOUTS[layout].strip()}\n\n".splitlines() * 3
    clean = read_source("\n".join(lines))
    rows_each = (sum(map(bool, lines)) - len(skipped_lines(clean.notes))) // 3
    for at in (at for at, line in enumerate(lines) if line):
        line, cut = lines[at], rng.randrange(len(lines[at]))
        for damaged in ("oops", f"oops{line}", line[:cut] + "@" + line[cut + 1 :], f"# {line}"):
            changed = [*lines[:at], damaged, *lines[at + 1 :]]
            puzzles, notes = read_source("\n".join(changed))
            skipped, valid = skipped_lines(notes), [p.data for p in puzzles if not p.error]
            assert set(valid) == {EASY}, changed
            if len(valid) == len(puzzles):
                assert len(valid) * rows_each + len(skipped) == sum(map(bool, changed)), changed
                assert len(valid) == 3 or at + 1 in skipped, changed


def test_a_row_of_a_table_without_its_puzzle_is_invalid(read):
    found = read(f"id,puzzle\n1,{EASY}\n2,N/A\n3,\n4,{EASY}")
    assert [p.error for p in found] == [None, *["the row has no puzzle"] * 2, None]


def test_json_may_have_a_comment_and_a_fence():
    puzzles, notes = read_source(f"// One puzzle\n```json\n{json.dumps({'board': EASY})}\n```\n")
    assert ([p.data for p in puzzles], notes) == ([EASY], ["Skipped as comments: lines 1-2, 4."])
