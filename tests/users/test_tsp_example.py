"""examples/tsp.py reads a TSPLIB file as its specification says, or refuses it."""

from pathlib import Path
from runpy import run_path

import pytest

from tests.slicing import solve
from vuelta.service import InputError
from vuelta.service.plugins import InputFile

read_distances = run_path(str(Path(__file__).parents[2] / "examples/tsp.py"))["read_distances"]
CITIES = "name : a\nDIMENSION: 3\nEDGE_WEIGHT_TYPE : EUC_2D\n"
CITIES += "NODE_COORD_SECTION\n 1 0 0\n2 3 4\n\n3 3e0 0\n"
TABLE = (
    "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {}\nEDGE_WEIGHT_SECTION\n{}\n"
)


def sides(text):
    distances = read_distances(InputFile("a.tsp", text))
    assert (distances == distances.T).all()
    return [distances[0, 1], distances[0, 2], distances[1, 2]]


@pytest.mark.parametrize(
    "text",
    [
        CITIES,
        CITIES.replace(" 1 0 0\n", "") + "1 0 0\nEOF\nanything",
        CITIES + "DISPLAY_DATA_SECTION\n1 9 9\n2 8 8\n3 7 7",
        "TYPE: TSP (by somebody)\n" + CITIES,
        TABLE.format("FULL_MATRIX", "0 5 3\n5 0 4\n3 4 0"),
        TABLE.format("UPPER_ROW", "5 3 4"),
        TABLE.format("LOWER_ROW", "5\n3 4"),
        TABLE.format("UPPER_DIAG_ROW", "0 5 3 0\n4 0"),
        TABLE.format("LOWER_DIAG_ROW", "0 5 0 3 4 0"),
    ],
)
def test_each_layout_gives_the_same_triangle(text):
    assert sides(text) == [5, 3, 4]


def test_each_metric_rounds_in_its_own_way():
    text = CITIES.replace("3 4", "30 10").replace("3e0 0", "1 1")
    assert sides(text) == [32, 1, 30]
    assert sides(text.replace("EUC", "CEIL")) == [32, 2, 31]
    assert sides(text.replace("EUC_2D", "ATT")) == [10, 1, 10]
    # Along the equator a degree is 111.3 km, and -0.30 is half a degree to the west.
    globe = CITIES.replace("EUC_2D", "GEO").replace("3 4", "0 1").replace("3e0 0", "0 -0.30")
    assert sides(globe) == [112, 56, 167]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CITIES.replace("NODE", "FIXED_EDGES_SECTION\n1 3\n-1\nNODE"), "FIXED_EDGES_SECTION"),
        (CITIES + "FIXED_EDGES_SECTION :\n1 3\n-1", "FIXED_EDGES_SECTION"),
        (CITIES.replace("EUC_2D", "EUC_3D"), "needs EDGE_WEIGHT_TYPE"),
        ("TYPE: ATSP\n" + CITIES, "needs TYPE"),
        (CITIES.replace("2 3 4\n", ""), "has 2 cities"),
        (CITIES.replace("2 3 4", "3 3 4"), "from 1 to 3 once"),
        (CITIES.replace("3 4", "3,4"), "line 6"),
        (CITIES.replace("3 4", "3 nan"), "line 6"),
        (CITIES.replace("3 4", "3 1e30"), "line 6"),
        (TABLE.format("UPPER_ROW", "5 3"), "3 whole numbers"),
        (TABLE.format("UPPER_ROW", "5 3 4.5"), "3 whole numbers"),
        (TABLE.format("UPPER_COL", "5 3 4"), "needs EDGE_WEIGHT_FORMAT"),
        (TABLE.format("FULL_MATRIX", "0 5 3 6 0 4 3 4 0"), "not symmetric"),
    ],
)
def test_what_it_cannot_honour_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        sides(text)


@pytest.mark.plugins("tsp")
def test_a_tour_is_in_the_numbers_of_the_file(client, tmp_path):
    text = CITIES.replace("DIMENSION: 3", "DIMENSION: 4") + "4 0 4"
    (tmp_path / "a.tsp").write_text(text)
    (run,) = solve(client, "tsp", file=tmp_path / "a.tsp", generations=3, seeds=1).results()
    after_first = (2 * run["best"])[run["best"].index(1) :][:4]
    assert run["best_fitness"] == 14 and after_first in ([1, 3, 2, 4], [1, 4, 2, 3])
