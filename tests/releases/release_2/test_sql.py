"""The view and the columns that release 2 added, against what Python read of the same jobs."""

from tests.releases.reading import assert_keeps
from tests.releases.release_1 import test_sql as release_1
from tests.releases.release_2 import printed

db, shown, select = release_1.db, release_1.shown, release_1.select


def of(shown, name):
    return f"job_id = {shown[name]['status']['id']}"


def test_owners(select, shown):
    owners = [{"owner": each["status"]["owner"]} for each in shown.values()]
    assert select("SELECT owner FROM jobs ORDER BY id") == owners


def test_demand(select):
    assert_keeps(select("SELECT * FROM demand"), [printed.DEMAND])


def test_metrics_errors_and_whole_fitness(select, shown):
    columns = "seed, solved, best_fitness, error, CAST(metrics ->> 'too_high' AS INTEGER) AS high"
    rows = select(
        f"SELECT {columns} FROM runs WHERE {of(shown, 'guesses, done')} ORDER BY instance, seed"
    )
    for row, read in zip(rows, shown["guesses, done"]["rows"], strict=True):
        assert_keeps(row, release_1.pick(read, "seed solved best_fitness error"))
        assert row["high"] == (read["metrics"] or {}).get("too_high")
    (huge,) = select(f"SELECT * FROM runs WHERE {of(shown, 'huge, done')} AND seed = 1")
    unchecked = {"solved": None, "false_optimum": None, "metrics": None, "error": None}
    assert_keeps(huge, unchecked | {"best_fitness": 1e20, "best_fitness_text": str(10**20 + 1)})


def test_the_rounds_of_an_estimate(select, shown):
    rows = select(
        f"SELECT * FROM results WHERE {of(shown, 'knight estimate, done')} ORDER BY position"
    )
    for row, read in zip(rows, shown["knight estimate, done"]["rows"], strict=True):
        details = release_1.pick(read, "estimate estimate_interval distinct_estimate samples")
        assert_keeps(row, {"branch": read["branch"], "exact": False, "details": details})


def test_the_results_of_a_paged_batch(select, shown):
    rows = select(
        f"SELECT * FROM results WHERE {of(shown, 'sudoku paged, done')} ORDER BY position"
    )
    keys = "instance name line outcome message count exact nodes"
    assert_keeps(rows, [release_1.pick(each, keys) for each in shown["sudoku paged, done"]["rows"]])


def test_the_properties_and_classes_of_a_plugin(select, shown):
    figures = "count(*) AS n, count(DISTINCT symmetry_class) AS classes"
    lamps = f"FROM solutions WHERE {of(shown, 'lamps, done')}"
    assert select(f"SELECT {figures} {lamps}") == [{"n": 88, "classes": 50}]
    assert select(f"SELECT count(*) AS n {lamps} AND properties = 'ends_lit'") == [{"n": 12}]
