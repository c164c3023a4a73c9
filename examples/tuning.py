"""Tune the genetic algorithm with Optuna. Start `vuelta worker`, then: python examples/tuning.py"""

from pathlib import Path

import optuna

from vuelta.service import Client

PROBLEM = Path(__file__).with_name("rastrigin.py")
FIXED = {"n": 10, "evaluations": 5_000}
ROUNDS, JOBS_AT_ONCE = 5, 4


def suggest(trial):
    return {
        "population": trial.suggest_int("population", 10, 200, log=True),
        "mutation": trial.suggest_float("mutation", 0.01, 0.5, log=True),
    }


def median_fitness(client, job):
    return client.stats(job.wait())[0]["fitness_median"]


client = Client()
study = optuna.create_study(direction="minimize", sampler=optuna.samplers.TPESampler(seed=1))
for _ in range(ROUNDS):
    trials = [study.ask() for _ in range(JOBS_AT_ONCE)]
    jobs = [client.submit(PROBLEM, FIXED | suggest(each), seeds="1-11") for each in trials]
    for trial, job in zip(trials, jobs, strict=True):
        study.tell(trial, median_fitness(client, job))

# The winner was also the luckiest on those seeds, so it is judged on others.
for name, settings in (("default", {}), ("tuned", study.best_params)):
    job = client.submit(PROBLEM, FIXED | settings, seeds="101-131", name=name)
    print(name, settings, "median fitness:", median_fitness(client, job))
