"""The examples that bring other libraries' algorithms, problems and tuners to Vuelta."""

import re
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_deap_as_a_trial(client):
    job = client.run(EXAMPLES / "deap_trial.py", n=30, generations=[1, 30], seeds="1-6")
    assert all(sum(row["best"]) == row["best_fitness"] for row in job.results())
    assert client.compare(job)[0]["fitness_effect_size"] == 0
    assert job.replay(4, config=2)["same"]


def test_nsga2_by_hypervolume_and_igd(client):
    job = client.run(
        EXAMPLES / "nsga2.py", problem="zdt1", population=20, evaluations=[100, 3000], seeds="1-3"
    )
    assert 0 < client.stats(job)[1]["fitness_best"] < 0.8767  # That of the true front.
    assert client.compare(job, metric="igd", minimize=True)[0]["fitness_effect_size"] == 0


def test_bbob_through_ioh(client):
    job = client.run(
        EXAMPLES / "bbob.py", function=[1, 8], dimension=2, evaluations=[50, 3000], seeds="1-3"
    )
    assert [row["config"]["evaluations"] for row in client.rank(job)] == [3000, 50]
    assert 0 <= client.stats(job)[1]["fitness_median"] < 1e-3


def test_tuning_with_optuna_over_workers(vuelta, client):
    vuelta.start("worker")
    words = [sys.executable, EXAMPLES / "tuning.py"]
    said = subprocess.run(words, capture_output=True, text=True, check=True, timeout=300).stdout
    default, tuned = map(float, re.findall(r"median fitness: (.*)", said))
    assert tuned < default
    assert len(client.jobs(state="done")) == 22
