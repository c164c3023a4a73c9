"""However a job is cut into slices and shared out, its results are those of brute force."""

from itertools import permutations, product

import pytest

from tests.slicing import new_process, solve, work_at_random
from vuelta.service.catalogue import registry
from vuelta.service.contract.problem import Run
from vuelta.service.contract.tree import SLICE_OVER, allow

SEEDS = range(4)
TWO_WAYS = ".36.28957.59.76832287395641693581724845267193721943568568734219914852376372619485"
NO_WAY = "12345678.........9" + "." * 63
CLASH = "7...7" + "." * 76
GA_PUZZLE = ".36..8..74.91..8322..3.5641.935817.....2671....19435.856873....9148.2.7.3.26.9485"


def cut(client, seed, problem, nodes=40, **options):
    job = client.submit(problem, **options)
    work_at_random(client, seed, nodes)
    assert job.state == "done"
    assert [check for check in job.verify() if check["outcome"] == "mismatch"] == []
    return job


def stored(job):
    return [row["solution"] for row in job.solutions()]


def queens(n):
    return [
        list(columns)
        for columns in permutations(range(1, n + 1))
        if all(
            len({column + slope * row for row, column in enumerate(columns)}) == n
            for slope in (1, -1)
        )
    ]


def timeless(rows):
    return [{key: value for key, value in row.items() if key != "cpu_seconds"} for row in rows]


@pytest.mark.parametrize(("seed", "strategy"), list(product(SEEDS, ["fast", "textbook"])))
def test_all_queens(db, client, seed, strategy):
    job = cut(client, seed, "queens", n=7, find="all", strategy=strategy)
    assert stored(job) == queens(7)
    assert job.result == {"count": 40, "distinct": 6, "exact": True, "stored": 40}
    assert timeless(job.results()) == timeless(
        solve(client, "queens", n=7, find="all", strategy=strategy).results()
    )


@pytest.mark.plugins("langford", "troubles")
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("problem", "options", "count"),
    [
        ("queens", {"n": 9}, 352),
        ("magic", {"n": 3, "strategy": "textbook"}, 8),
        ("knight", {"board": "3x7"}, 104),
        (
            "knapsack",
            {
                "capacity": 8,
                "weights": "4,3,5,2",
                "values": "10,40,30,20",
                "copies": "unlimited",
                "find": "all",
            },
            18,
        ),
        ("sudoku", {"puzzle": "1" + "." * 15, "find": "all"}, 72),
        ("subsets", {"n": 7}, 128),
        ("langford", {"n": 7}, 26),
    ],
)
def test_counts_and_nodes(client, seed, problem, options, count):
    job, whole = cut(client, seed, problem, **options), solve(client, problem, **options)
    assert job.result == whole.result
    assert job.result["count"] == count
    assert job.status()["stats"]["nodes"] == whole.status()["stats"]["nodes"]


@pytest.mark.parametrize("seed", SEEDS)
def test_first_is_the_leftmost_with_the_serial_nodes(db, client, seed):
    job = cut(client, seed, "queens", 1500, n=8, find="first", strategy="textbook")
    assert stored(job) == [[1, 5, 8, 6, 3, 7, 2, 4]]
    assert job.status()["stats"]["nodes"] == 25_943


@pytest.mark.plugins("troubles")
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("limit", "keep"), [(None, 0), (None, 17), (30, 100), (30, 9), (120, 500), (121, 500)]
)
def test_limit_and_keep(client, seed, limit, keep):
    job = cut(client, seed, "orders", 12, n=5, limit=limit, keep=keep)
    count = min(120, limit or 120)
    assert job.result == {
        "count": count,
        "distinct": None,
        "exact": count != limit,
        "stored": min(count, keep),
    }
    assert len(stored(job)) == min(count, keep)
    assert sum(row["count"] for row in job.results()) == count


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("strategy", ["fast", "textbook"])
@pytest.mark.parametrize(
    ("options", "counts", "kept"),
    [
        ({"find": "first"}, [1, 1, None, 0, 1], 3),
        ({"find": "count"}, [2, 72, None, 0, 2], 0),
        ({"limit": 20}, [2, 20, None, 0, 2], 24),
        ({"limit": 20, "keep": 23}, [2, 20, None, 0, 2], 23),
    ],
)
def test_a_batch(client, tmp_path, seed, strategy, options, counts, kept):
    puzzles = tmp_path / "puzzles.txt"
    puzzles.write_text("\n".join([TWO_WAYS, "1" + "." * 15, CLASH, NO_WAY, TWO_WAYS]))
    job = cut(client, seed, "sudoku", 8, puzzle=puzzles, strategy=strategy, **options)
    rows = job.results()
    assert [row["count"] for row in rows] == counts
    assert [row["outcome"] for row in rows] == [
        "solved",
        "solved",
        "invalid",
        "unsolvable",
        "solved",
    ]
    assert (rows[2]["line"], job.result["stored"]) == (3, kept)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_best_is_shared_and_proved(db, client, seed):
    weights, values = [12, 7, 11, 8, 9, 6, 5, 14, 3], [24, 13, 23, 15, 16, 11, 8, 29, 4]
    fillings = list(product((0, 1), repeat=len(weights)))

    def total(numbers, copies):
        return sum(number * times for number, times in zip(numbers, copies, strict=True))

    best = max(total(values, each) for each in fillings if total(weights, each) <= 36)
    job = cut(
        client,
        seed,
        "knapsack",
        15,
        capacity=36,
        weights=weights,
        values=values,
        strategy="textbook",
    )
    result = job.result
    assert (result["value"], result["bound"], result["exact"]) == (best, best, True)
    assert stored(job) == [result["copies"]]
    assert len(job.results()) == 1


def test_a_cancelled_knapsack_is_the_best_so_far(client, vuelta):
    job = client.submit(
        "knapsack", capacity=8, weights="4,3,5,2", values="10,40,30,20", strategy="textbook"
    )
    process = new_process(client)
    for _ in range(2):
        lease = process.claim()
        process.monitor.allowance = allow(SLICE_OVER)
        process.commit(lease, process.run_slice(lease))
    for _ in range(2):
        result = job.result
        assert not result["exact"]
        assert result["value"] < 70 <= result["bound"]
        assert "best so far" in vuelta("status", job.id).stdout
        job.cancel()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_run_depends_on_its_settings_and_seed_alone(db, client, seed):
    options = {"puzzle": GA_PUZZLE, "seeds": "1-3,9", "generations": 30, "population": "20,50"}
    job, whole = (
        cut(client, seed, "ga-sudoku", 900, **options),
        solve(client, "ga-sudoku", **options),
    )
    assert job.status()["stats"]["slices"] > len(job.results()) == 8
    assert timeless(job.results()) == timeless(whole.results())
    assert job.history(9) == whole.history(9)


def test_an_experiment_is_told_the_algorithm_that_its_job_was_stored_with(client, monkeypatch):
    problem = type(registry.built_in("warnsdorff"))
    old = client.submit("warnsdorff", board=5, seeds=1)

    def run(problem, algorithm, *rest):
        return Run([[1]], best_fitness=int(algorithm[-1]), evaluations=1)

    monkeypatch.setattr(problem, "trees", ("warnsdorff-2", *problem.trees))
    monkeypatch.setattr(problem, "run", run)
    new = solve(client, "warnsdorff", board=5, seeds=1)
    assert [job.results()[0]["best_fitness"] for job in (old, new)] == [1, 2]


@pytest.mark.plugins("langford")
@pytest.mark.parametrize("seed", SEEDS)
def test_progress_never_goes_back(client, seed):
    job, shown = client.submit("langford", n=7), [0.0]
    while job.state != "done":
        work_at_random(client, seed + len(shown), slices=2)
        shown.append(job.status()["progress"])
    assert shown == sorted(shown)
    assert len(set(shown)) > 3
    assert shown[-1] == 1
