"""Drawings, plots and reports."""

import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image

from tests.conftest import require
from tests.slicing import solve
from vuelta.service.contract.pictures import Board
from vuelta.service.render import drawings, study_plot

NAME = '<script>document.title = "$x^$"</script>'
PUZZLE = ".36..8..74.91..8322..3.5641.935817.....2671....19435.856873....9148.2.7.3.26.9485"
SACK = {"capacity": 8, "weights": [4, 3], "values": [10, 40], "names": [NAME, "rope"]}


def figure_of(job, **selection):
    return drawings.draw(list(job.iter_pictures(**selection)))


def test_a_gallery_of_queens(client):
    job = solve(client, "queens", n=8, find="all")
    drawn = [
        [text.get_position()[0] + 1 for text in axes.texts]
        for axes in figure_of(job, distinct=True).axes
    ]
    assert drawn == [row["solution"] for row in job.solutions(distinct=True)]
    assert len(drawn) == 12


def test_long_captions_stay_above_their_own_pictures():
    figure = drawings.draw([("x = [-3, -2, -1]; " * 8, Board([["1"]]))] * 2)
    figure.draw_without_rendering()
    left, right = (axes.title.get_window_extent() for axes in figure.axes)
    assert 0 <= left.x0 < left.x1 <= right.x0 < right.x1 <= figure.bbox.x1
    assert left.y1 <= figure.bbox.y1


def test_a_sudokus_givens_are_marked(client):
    (axes,) = figure_of(solve(client, "sudoku", puzzle=PUZZLE)).axes
    marked = np.all(axes.collections[0].get_array() == to_rgb(drawings.GIVEN), axis=-1)
    assert marked.ravel().tolist() == [cell != "." for cell in PUZZLE]


def test_files(vuelta, client, tmp_path):
    tour, sack = solve(client, "knight", board=5, find="first"), solve(client, "knapsack", **SACK)
    for job, *words in [
        (tour, "tour.gif"),
        (tour, "tour.svg", "--animate"),
        (sack, "sack.svg"),
        (sack, "sack.PNG"),
    ]:
        vuelta("draw", job.id, "-o", *words)
    assert Image.open(tmp_path / "tour.gif").n_frames == 25
    assert Image.open(tmp_path / "sack.PNG").format == "PNG"
    assert (
        ElementTree.parse(tmp_path / "tour.svg").find(".//*[@id='route']/*[@pathLength]")
        is not None
    )
    assert ElementTree.parse(tmp_path / "sack.svg").find(".//{*}script") is None
    assert "only a tour" in vuelta("draw", sack.id, "-o", "sack.gif", code=2).stderr
    assert "must end in" in vuelta("draw", sack.id, "-o", "sack.jpg", code=2).stderr


@pytest.mark.plugins("troubles")
def test_the_run_length_curve_levels_off_at_the_success_rate(client):
    job = solve(client, "dice", seeds="1-50", patience=4)
    figure = study_plot.draw(client.study(job).run_sets)
    assert figure.axes[0].lines[0].get_ydata()[-1] == job.result["solved"] / 50 < 1


def test_short_runs_have_several_labels_on_the_axis_of_evaluations(client):
    job = solve(client, "warnsdorff", board=8, seeds="1-5")
    axes = study_plot.draw(client.study(job).run_sets).axes[0]
    least, most = axes.get_xlim()
    assert sum(least <= tick <= most for tick in axes.get_xticks()) >= 3


@pytest.fixture
def page(client, tmp_path):
    jobs = [
        solve(client, "queens", n=6, find="all", name=NAME),
        solve(client, "knapsack", **SACK),
        solve(client, "ga-sudoku", puzzle=PUZZLE, seeds="1-4", population="30,50"),
        client.submit("magic", n=4, given=["r1c1=1", "r2c2=5"]),
    ]
    client.report(*jobs, path=tmp_path / "report.html")
    return (tmp_path / "report.html").read_text()


def test_a_report_is_self_contained_and_escaped(page):
    assert "<script" not in page
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}
    assert "vuelta run magic 4 --given r1c1=1 --given r2c2=5 --find count" in page
    assert all(
        part in page for part in ("Subtotals by first move", "Work by process", "Tests between")
    )


def test_a_report_fits_a_phone(page, tmp_path):
    chromium = shutil.which("chromium")
    require(chromium, "chromium")
    measure = """<iframe width=360 src=report.html onload="const page = this.contentDocument;
        document.body.textContent = JSON.stringify({spill: page.documentElement.scrollWidth - 360,
        broken: [...page.images].filter(image => !image.naturalWidth).length,
        title: page.title.slice(0, 7)})">
        </iframe>"""
    (tmp_path / "phone.html").write_text(measure)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    if os.geteuid() == 0:
        flags += " --no-sandbox"
    command = [
        chromium,
        *flags.split(),
        f"--user-data-dir={tmp_path / 'profile'}",
        (tmp_path / "phone.html").as_uri(),
    ]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    measured = json.loads(re.search(r"<body>({.*?})", shown)[1])
    assert measured["spill"] <= 0
    assert (measured["broken"], measured["title"]) == (0, "Vuelta:")


@pytest.mark.plugins("troubles")
@pytest.mark.parametrize(
    ("problem", "options"),
    [
        ("knight", {"board": "5x6", "closed": True, "limit": 3}),
        ("knapsack", SACK),
        ("dice", {"sides": [2, 3], "seeds": range(3, 9)}),
    ],
)
def test_the_command_shown_repeats_the_job(client, problem, options):
    job = solve(client, problem, **options)
    subprocess.run(job.command(), shell=True, check=True, capture_output=True)
    assert client.job(job.id + 1).result == job.result
