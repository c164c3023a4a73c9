"""A job's counts by a statistic: on its page, in the API and as a download."""

import pytest

from tests.slicing import solve
from vuelta.service.web import charts

pytestmark = pytest.mark.plugins("kings")


def test_the_page_the_api_and_the_download(client, web, vuelta):
    solve(client, "kings", n=4)
    solve(client, "queens", n=4)
    assert web.json("/api/jobs/1/counts") == vuelta.json("counts", 1)
    assert (
        web.get("/jobs/1/download/counts.csv").text == vuelta("counts", 1, "--format", "csv").stdout
    )
    page = web.get("/jobs/1").text
    assert "Counts by kings" in page and "<title>3: 140</title>" in page
    assert "counts.csv" not in web.get("/jobs/2").text


def test_a_chart_keeps_gaps_and_signs():
    chart = charts.counts(
        [{"by": 2, "count": 3 * 10**400}, {"by": 4, "count": -(10**400)}, {"by": 8, "count": 0}]
    )
    assert [column[:4] for column in chart.columns] == [
        (0, 0, 25, 75),
        (25, 75, 25, 25),
        (75, 75, 25, 0),
    ]
    assert charts.counts([{"by": [1, 2], "count": 1}, {"by": [1, 3], "count": 1}]) is None
