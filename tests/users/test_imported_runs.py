"""A colleague's table of runs: how it is read, and how it meets one's own jobs."""

import math

import pandas as pd
import pytest

from vuelta.service import InputError

CLEAN = """\
seed,fitness,size,evaluations,stop
1,0.5,10,2000,budget
2,1234.25,10,30,time
1,7,20,40,time
"""
TRIAL = """
class Settings(Options):
    file: InputFile
    rate: float = 0.5

class Mine(Trial):
    name = "mine"
    options = Settings
    minimize = True

    def trial(self, options, seed):
        return {"fitness": int(options.file.text) + seed / 10, "metrics": {"gap": seed}}
"""


@pytest.fixture
def load(client, tmp_path):
    def imported(text, settings="size", name="theirs"):
        (file := tmp_path / "runs.csv").write_bytes(text.encode())
        return client.import_runs(file, name, minimize=True, settings=settings)

    return imported


@pytest.fixture
def own(client, plugin, tmp_path):
    plugin.write(TRIAL)
    for name, text in (("Berlin52.tsp", "100"), ("eil51.tsp", "200")):
        (tmp_path / name).write_text(text)
    return lambda *names: client.run(
        "mine", file=[str(tmp_path / each) for each in names], seeds="1-4"
    )


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n"
        + CLEAN.replace(",", ";")
        .replace(".", ",")
        .replace("1234", "1.234")
        .replace("2000", "2.000"),
        CLEAN.replace("1234.25", '"1,234.25"').replace("2000", '"2,000"'),
        "Best fitness by seed and size,,,,\n,,,,\n"
        + CLEAN.replace("seed,fitness", "Seed, FITNESS")
        + ",,,,\n",
        "# " + CLEAN.replace("\n1,7", "\n\n# the larger one\n1.0,7.000000e+00"),
        CLEAN.replace("\n1,7", "\nseed,fitness,size,evaluations,stop\n1,7"),
        "".join(f",{line},,\n" for line in CLEAN.splitlines()),
        "".join(
            f"| {line.replace(',', ' | ')} |\n"
            for line in CLEAN.replace("stop", "stop\n--,--,--,--,--").splitlines()
        ),
    ],
)
def test_a_table_as_people_save_it_gives_the_same_runs(load, text):
    assert load(text).results() == load(CLEAN).results()


def test_what_pandas_saves(load, tmp_path):
    frame = pd.DataFrame(
        {
            "seed": [2**62 + 1, 5],
            "fitness": [1e-300, math.inf],
            "ok": [True, False],
            "igd": [None, 0.1],
        }
    )
    frame.to_csv(tmp_path / "once.csv")
    for text in (
        frame.to_csv(),
        pd.read_csv(tmp_path / "once.csv").to_csv(),
        frame.to_csv(sep=";", decimal=","),
    ):
        rows = [
            (row["seed"], row["best_fitness"], row["metrics"]) for row in load(text, ()).results()
        ]
        assert rows == [
            (5, math.inf, {"ok": 0, "igd": 0.1}),
            (2**62 + 1, 1e-300, {"ok": 1, "igd": None}),
        ]
    assert load(f"fitness\n{2**53 + 1}", ()).results()[0]["best_fitness"] == 2**53 + 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed,fitness,way\n1,2,a\n\n1,3,b", "line 4 repeats the seed 1 of line 2. If way tells"),
        ("fitness\n1\n2", "line 3 has the settings of line 2, and no column is called seed"),
        ("seed,fitness\n1,2\n2,", "line 3: the fitness is empty"),
        ("seed,fitness\n1,nan", "line 2: the fitness 'nan' is not a number"),
        ("seed,fitness\n1,-inf", "line 2 has the fitness -inf"),
        ("seed,fitness\n1,2\nmean,2", "line 3: the seed 'mean' is not a number"),
        ("seed,fitness\n1.5,2", "line 2: the seed '1.5' is no whole number"),
        ('seed,fitness\n1,"7,542"', "line 2: the fitness '7,542' reads two ways, as 7542 or 7.542"),
        ("seed;fitness\n1;7.542", "line 2: the fitness '7.542' reads two ways"),
        ("seed;fitness\n1;0.5\n2;0,5", "line 3: the fitness '0,5' has another decimal mark"),
        ('seed,fitness,sizes\n1,1.234,"10,20"', "line 2: the fitness '1.234' reads two ways"),
        ("fitness\tevaluations\n1\t10.000", "line 2: the evaluations '10.000' reads two ways"),
        ("seed,fitness\n1,0,5", "line 2 has 3 cells, and the header names 2"),
        ("seed,fitness,time\n1,2,3\n2,2,long", "line 3: the time 'long' is text, where line 2"),
        ("seed,fitness,Fitness\n1,2,3", "line 1: two columns are called Fitness"),
        (",fitness\nberlin,2", "line 1: column 1 has no name"),
        ("seed,best\n1,2", "no column called fitness: its header seems to be seed, best"),
        ("n & fitness \\\\\n8 & 801 \\\\", "line 1 is LaTeX"),
        ("seed,fitness\n", "no row below its header"),
        ("1,2\nseed,fitness\n2,3", "line 1 has numbers above the header"),
        ("", "it is empty"),
    ],
)
def test_a_fault_gets_its_line_and_cause(client, load, text, cause):
    with pytest.raises(InputError) as refusal:
        load(text, ())
    assert cause in str(refusal.value)
    assert not client.jobs()


def test_nothing_is_merged_or_made_up(client, load):
    with pytest.raises(InputError, match=r"line 3: the size '1.10' may or may not be"):
        load("seed,fitness,size\n1,1,1.1\n2,1,1.10")
    with_cost = load("seed,fitness,evaluations,stop\n1,1,9,NaN\n2,1,9,none", ())
    assert [row["metrics"]["stop"] for row in with_cost.results()] == [None, "none"]
    with pytest.raises(InputError, match="without a metric evaluations"):
        client.stats(with_cost, load("seed,fitness\n3,1", ()), metric="evaluations", minimize=True)


def test_imported_runs_are_compared_and_ranked_with_ones_own(db, client, load, own, vuelta):
    job = own("Berlin52.tsp", "eil51.tsp")
    rows = (
        f"{name},{seed},{base + seed},{seed + 9}"
        for name, base in (("berlin52", 50), ("eil51.tsp", 150))
        for seed in range(5)
    )
    theirs = load("\n".join(["Instance,seed,fitness,Gap", *rows]), "instance")
    tests = client.compare(job, theirs)
    assert [(row["imported"], row["fitness_medians"]) for row in tests] == [
        ([False, True], [100.25, 52]),
        ([False, True], [200.25, 152]),
    ]
    assert [(row["problem"], row["mean_rank"]) for row in client.rank(job, theirs)] == [
        ("theirs", 1),
        ("mine", 2),
    ]
    assert client.rank(job, theirs, metric="gap", minimize=True)[0]["problem"] == "mine"
    for command in ("stats", "compare", "rank"):
        assert "theirs (imported)" in vuelta(command, 1, 2, "--plot", "plot.png").stdout
    assert "mine: rate=0.5" in vuelta("stats", 1, 2).stdout
    vuelta("report", 1, 2, "-o", "report.html")
    with pytest.raises(InputError, match="job 2 has runs without a metric cpu_seconds"):
        client.stats(job, theirs, metric="cpu_seconds", minimize=True)


def test_a_table_without_instances_meets_only_a_single_one(client, load, own):
    theirs, both = load("seed,fitness\n1,5\n2,6", ()), own("Berlin52.tsp", "eil51.tsp")
    assert client.compare(own("eil51.tsp"), theirs)[0]["fitness_medians"] == [200.25, 5.5]
    with pytest.raises(InputError, match="do not say which file they are for"):
        client.compare(both, theirs)
    for settings in ("instance", ()):
        elsewhere = load("Instance,seed,fitness\nst70,1,5", settings, "far")
        with pytest.raises(InputError, match="--setting instance=file"):
            client.compare(own("eil51.tsp"), elsewhere)
    boards, text = client.run("warnsdorff", board=6, seeds="1-2"), "fitness,side\n30,6x6\n40,7x7"
    with pytest.raises(InputError, match="--setting side=board"):
        client.compare(boards, load(text, "side", "paper"))
    assert len(client.compare(boards, load(text, "side=board", "paper"))) == 1


def test_an_imported_job_is_whole_and_says_what_it_lacks(db, client, vuelta, tmp_path):
    (tmp_path / "runs.csv").write_text(CLEAN)
    assert "needs --as" in vuelta("import", "runs.csv", code=2).stderr
    assert "--minimize or --maximize" in vuelta("import", "runs.csv", "--as", "x", code=2).stderr
    assert "built in" in vuelta("import", "runs.csv", "--as", "queens", "--maximize", code=2).stderr
    words = "import runs.csv --as x --maximize --setting size"
    status = vuelta.json(*words.split())
    assert (status["state"], status["imported"], status["result"]["runs"]) == ("done", True, 3)
    job = client.job(1)
    assert job.command() == f"vuelta {words}"
    assert [(row["evaluations"], row["cpu_seconds"]) for row in job.results(limit=1)] == [
        (2000, None)
    ]
    assert [row["missing"] for row in client.stats(job)] == [0, 0]
    client.export(job, path=tmp_path / "x.vuelta")
    checks = client.import_jobs(tmp_path / "x.vuelta")[0].verify(recount=True)
    assert [row["check"] for row in checks if row["outcome"] != "skipped"] == ["digest"]
    for command in ("extend 1 --seeds 9", "replay 1 --seed 1"):
        assert "imported" in vuelta(*command.split(), code=2).stderr
    for command in (
        "status 1",
        "jobs",
        "results 1",
        "code 1",
        "logs 1",
        "solutions 1",
        "disk",
        "history 1 --seed 1",
    ):
        vuelta(*command.split())
