"""Whether a problem, as it is now, agrees with one of its stored runs."""

from ..jobs.records import Record
from ..problems.contract.input_file import attach
from ..problems.contract.problem import Experiment
from ..stats import rescoring

COLUMNS = "solved", "evaluations", *rescoring.COLUMNS


def misjudged(problem: Experiment, run: Record) -> bool:
    if run["solved"] is None:
        return False
    try:
        return bool(
            run["solved"] != (problem.check(attach(run["config"]), None, run["best"]) is None)
        )
    except NotImplementedError:  # Its checker has been taken out.
        return True


def scores_as_stored(problem: Experiment, run: Record) -> bool | None:
    """Score a run's best individual again. Give None if the problem has no fitness function."""
    again = problem.rescore_run(attach(run["config"]), run["best"])
    return None if again is None else rescoring.is_as_stored(again, run)


def what_was_checked(runs: int, failed: int, scored: int, judged: int) -> str:
    """Describe an audit that found no fault, claiming no more than it did."""
    said = [f"all {runs:,} are there"]
    if failed:
        said.append(f"{failed:,} of them failed")
    if scored:
        said.append(f"the best individuals of {scored:,} score as stored")
    else:
        said.append("none was scored again, for want of a fitness function")
    if judged:
        said.append(f"the checker agrees about the success of {judged:,}")
    return "; ".join(said)
