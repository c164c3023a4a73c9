import numpy as np
import pytest
from pydantic import ValidationError

from tests.problems.searching import solve
from vuelta.service.errors import InputError
from vuelta.service.problems.magic.definition import Magic
from vuelta.service.problems.magic.reader import read_grid

MAGIC = Magic()
DURER = [[16, 3, 2, 13], [5, 10, 11, 8], [9, 6, 7, 12], [4, 15, 14, 1]]
GIVENS = ["r1c1=16", "r1c4=13", "r3c2=6", "r4c2=15", "r4c3=14"]


def read(**options):
    return MAGIC.read(MAGIC.options(**options)).params


def read_file(folder, text):
    (folder / "grid.txt").write_bytes(text.encode())
    return read(n=4, grid=folder / "grid.txt")


def test_params_hold_only_what_matters():
    assert read(n="4") == {"n": 4}
    params = read(n=4, given=["R4C3 = 14", "r4c2=15", "r4c2=15"])
    assert params == {"n": 4, "given": ["r4c2=15", "r4c3=14"]} == read(**params)
    assert read(n=4, given={"r4c2": 15}, grid=[[0] * 4] * 3 + [[None, 0, 14, 0]]) == params


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "from 1 to 8"),
        ({"n": 9}, "from 1 to 8"),
        ({"given": "r1c1"}, "no given"),
        ({"given": "a1=3"}, "not a cell"),
        ({"given": "r5c1=3"}, "off the 4×4 board"),
        ({"given": "r1c1=17"}, "holds 1 to 16"),
        ({"given": "r1c1=0"}, "holds 1 to 16"),
        ({"given": "r1c1=1 r1c1=2"}, "r1c1=1 clashes with r1c1=2"),
        ({"given": "r1c1=1 r2c3=1"}, "r1c1=1 clashes with r2c3=1"),
        ({"given": "r1c1=16 r2c1=15 r3c1=14"}, "column 1 must add up to 34, not 45"),
        ({"given": "r1c1=1 r2c2=2 r3c3=3 r4c4=4"}, "main diagonal must add up to 34, not 10"),
        ({"given": "r1c1=1", "grid": DURER}, "r1c1=1 clashes with r1c1=16"),
        ({"grid": DURER[:3]}, "4 rows of 4 cells"),
        ({"grid": "missing.txt"}, "cannot read missing.txt"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises((InputError, ValidationError), match=message):
        read(**{"n": 4, **options})


@pytest.mark.parametrize(
    "text",
    [
        "16 0 0 13\n0 0 0 0\n0 6 0 0\n0 15 14 0\n",
        "\ufeff# Dürer\r\n\r\n16  .  . 13\r\n .  .  .  .\r\n .  6  .  .  // six\r\n . 15 14  .",
        "16,,,13\n,,,\n,6,,\n,15,14,\n",
        "16\t\t\t13\n\t\t\t\n\t6\t\t\n\t15\t14\t\n",
        "16,0\t\t\t13,0\n\t\t\t\n\t6,0\t\t\n\t15,0\t14,0\t\n",
        "sep=;\n16,0;;;13,0\n;;;\n;6,0;;\n;15,0;14,0;\n",
        '"16","","","13"\n"","","",""\n"","6","",""\n"","15","14",""\n',
        "My square,,,,,\n,,,,,\n,16,,,13,\n,,,,,\n,,6,,,\n,,15,14,,\n,,,,,\n",
        "A,B,C,D\n16.0,,,13.0\n,,,\n,6.0,,\n,15.0,14.0,\n",
        "4x4 magic square\n16 x x 13\nx x x x\n_ 6 ? *\n- 15 14 --\n",
        "+--+--+--+--+\n|16|  |  |13|\n|  |  |  |  |\n|  | 6|  |  |\n|  |15|14|  |\n+--+--+--+--+",
        "[[16, 0, 0, 13],\n [0, 0, 0, 0],\n [0, 6, 0, 0],\n [0, 15, 14, 0]]",
        "16 0 0 13 0 0 0 0 0 6 0 0 0 15 14 0",
    ],
)
def test_layouts(tmp_path, text):
    assert read_file(tmp_path, text) == {"n": 4, "given": GIVENS}


def test_empty_rows_and_columns_at_the_edge_are_cells(tmp_path):
    assert read_file(tmp_path, ",,,\n,,,\n,,,\n,15,14,\n")["given"] == ["r4c2=15", "r4c3=14"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs 4 rows, but 0"),
        ("8 1 6\n3 5 7\n4 9 2\n", "needs 4 rows, but 3"),
        ("1 0 0 0\n" * 5, "needs 4 rows, but 5"),
        ("16 0 0 13\n0 0 0\n0 6 0 0\n0 15 14 0\n", "line 2 has 3 cells"),
        ("16 0 0 13\n0 0 0 0\n0 6 0 0 0\n0 15 14 0\n", "line 3 has 5 cells"),
        ("16 0 0 13\n0 0 0 0\n0 6.5 0 0\n0 15 14 0\n", "line 3: '6.5' is not a whole number"),
        ("16 0 0 13\n0 0 0 0\n0 -6 0 0\n0 15 14 0\n", "line 3: '-6'"),
        ("#REF!,,,13\n,,,\n,6,,\n,15,14,\n,,,\n", "line 1 is not numbers"),
        ("l6,,,13\n,,,\n,6,,\n,15,14,\n,,,\n", "line 1 is not numbers"),
        (",,,,\n,,,,\n,,6,,\n,,15,14,\n,,,,\n", "write 0 or . in every empty cell"),
        (",,,,\n,,,,\n,,6,,\n,,15,14,\n", "line 1 has 5 cells"),
    ],
)
def test_doubtful_files_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_file(tmp_path, text)


@pytest.mark.parametrize(
    ("square", "fault"),
    [
        (DURER[:3], "it is not 4 rows of 4 numbers"),
        ([[16] * 4] * 4, "it lacks 1"),
        (np.arange(1, 17).reshape(4, 4).tolist(), "row 1 adds up to 10, not 34"),
        ([[3, 16, 2, 13], *DURER[1:]], "column 1 adds up to 21, not 34"),
        ([DURER[1], DURER[0], *DURER[2:]], "the main diagonal adds up to 16, not 34"),
        (DURER[::-1], "r1c1 is 4, not the given 16"),
        (DURER, None),
    ],
)
def test_checker(square, fault):
    assert MAGIC.check({"n": 4, "given": GIVENS}, None, square) == fault


def test_properties_and_classes():
    squares = np.array(solve(MAGIC, "all", n=4).solutions, dtype=np.uint8)

    def classes(block):
        images = zip(*(image.tolist() for image in MAGIC.images({"n": 4}, block)), strict=True)
        return len({str(min(each)) for each in images})

    assert classes(squares) == 880
    for name in MAGIC.property_names:
        chosen = squares[MAGIC.properties({"n": 4}, squares)[name]]
        assert (len(chosen), classes(chosen)) == (384, 48)
    durer = MAGIC.properties({"n": 4}, np.array([DURER]))
    assert (durer["associative"][0], durer["pandiagonal"][0]) == (True, False)


def test_picture_marks_the_givens():
    board = MAGIC.picture({"n": 4, "given": ["r4c2=15"]}, None, DURER)
    assert (board.cells[3], board.givens) == (["4", "15", "14", "1"], {(3, 1)})


def test_where_names_a_cell_of_the_square():
    assert MAGIC.entry({"n": 4}, None, "r4c2").at == (3, 1)
    with pytest.raises(InputError, match="off the 4×4 board"):
        MAGIC.entry({"n": 4}, None, "r5c1")


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        ('{"order": 3, "square": [[2, null, null], [0, 5, 0], [0, 0, 0]]}', None),
        ("[[2, None, None],\n [None, 5, None],\n [None, None, None]]", None),
        ("array([[2., 0., 0.],\n [0., 5., 0.],\n [0., 0., 0.]], dtype=float32)", None),
        ("2.0e+00 0.0e+00 -1\n-1 5.000e+00 -1\n-1 -1 -1", None),
        ("0,1,2\n2,,\n,5,\n,,", "line 1"),
        (",0,1,2\n0,2,0,0\n1,0,5,0\n2,0,0,0", "line 1"),
        (",A,B,C\n1,2,.,.\n2,.,5,.\n3,.,.,.", "line 1"),
        ("square = array([[2, 0, 0],\n[0, 5, 0],\n[0, 0, 0]])", None),
        ("A title\n2 . .\n# a remark\n. 5 .\n. . .", "lines 1, 3"),
    ],
)
def test_what_programs_print_is_read_and_other_lines_are_reported(tmp_path, text, skipped):
    (tmp_path / "grid").write_text(text)
    cells, notes = read_grid(tmp_path / "grid", 3)
    assert cells == [((0, 0), 2), ((1, 1), 5)]
    assert notes == ([f"Skipped as no row of the square: {skipped}."] if skipped else [])


@pytest.mark.parametrize(
    ("order", "text", "message"),
    [
        (4, "4 2\n1 1 16\n4 2 15\n", "write --given r1c1=16 --given r4c2=15"),
        (4, "0,0,16\n3,1,15\n", "write --given r1c1=16 --given r4c2=15"),
        (3, "1 1 2\n2 2 5\n3 3 8\n", "write --given r1c1=2 --given r2c2=5 --given r3c3=8"),
        (3, "# a remark\n" * 10_001, "limit of 10,000 comments"),
        (1, '{"square": [[0]], "square": [[1]]}', "the key 'square' twice"),
    ],
    ids=["sizes", "from 0", "as wide as the square", "comments", "repeated key"],
)
def test_what_is_no_grid_is_refused_with_its_cause(tmp_path, order, text, message):
    (tmp_path / "grid").write_text(text)
    with pytest.raises(InputError, match=message):
        read_grid(tmp_path / "grid", order)
