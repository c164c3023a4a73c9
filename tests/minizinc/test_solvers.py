"""Dividing a model's tree, solvers that misbehave or are missing, and audits."""

import random
from pathlib import Path

import pytest

from tests.minizinc.models import LATIN, QUEENS, SACK
from tests.servers import until
from tests.slicing import new_process
from vuelta.service import InputError
from vuelta.service.contract.tree import Request, allow
from vuelta.service.plugins.minizinc import checking, solvers
from vuelta.service.plugins.minizinc.flattening import flatten
from vuelta.service.plugins.minizinc.patience import Patience
from vuelta.service.plugins.minizinc.source import read_source
from vuelta.service.plugins.minizinc.tree import ModelTree

GECODE = 'exec fzn-gecode "$@"'


def flattened(model, **definitions):
    Path("model.mzn").write_text(model)
    solver = solvers.find("gecode")
    source = read_source(["model.mzn"], definitions)
    return source, flatten(source, solver), solver


@pytest.fixture
def impatient(monkeypatch):
    """Return a function that has some of the solver's tries end early, with half their output."""

    def cut_short(seed):
        rng, real = random.Random(seed), solvers.Solver.solve

        def solve(self, flatzinc, *, seconds, **options):
            answer = real(self, flatzinc, seconds=None, **options)
            if seconds and rng.random() < 0.45:
                return solvers.Answer(answer.solutions[: len(answer.solutions) // 2], False, 1)
            return answer

        monkeypatch.setattr(solvers.Solver, "solve", solve)

    return cut_short


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("strategy", ["fast", "reversed"])
def test_the_solutions_do_not_depend_on_the_division(solve, impatient, seed, strategy):
    impatient(seed)
    job = solve(QUEENS, D={"n": 7}, find="all", strategy=strategy)
    assert job.result["count"] == len({str(each["solution"]) for each in job.solutions()}) == 40


@pytest.mark.parametrize("seed", range(2))
def test_the_optimum_does_not_depend_on_the_division(solve, impatient, seed):
    impatient(seed)
    assert solve(SACK).result["value"] == 100


def test_a_try_that_is_killed_counts_nothing(register):
    register(
        "slow",
        'fzn-gecode "$@" | grep -v =====; grep -q "false,true" "$@" || sleep 60\necho ==========',
    )
    tree = ModelTree(flattened(LATIN)[1], "test.slow", "count", reverse=False)
    found = tree.explore((0,), Request(allow(10**9)))
    assert (found.count, found.cursor) == (0, (0, 0))


def test_patience_is_long_only_where_subtrees_have_been_small():
    patience = Patience(start_seconds=0.01)
    glance = patience.limit(5)
    patience.note(9, 1.0, is_complete=True)
    assert patience.limit(5) == glance < 0.1
    assert patience.limit(9) >= 3


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ('fzn-gecode "$@" | grep -v =====; true', "without saying that its search was complete"),
        ('fzn-gecode "$@"; echo out of memory >&2; exit 3', "status 3\nout of memory"),
    ],
)
def test_only_a_complete_search_finishes_a_subtree(register, script, cause):
    register("faulty", script)
    tree = ModelTree(flattened(LATIN)[1], "test.faulty", "count", reverse=False)
    with pytest.raises(InputError, match=cause):
        tree.explore((0,), Request(allow(10**9)))


def test_a_worker_needs_the_solver_but_not_minizinc(client, register, monkeypatch):
    file = register("other", 'exec /usr/bin/fzn-gecode "$@"')
    Path("model.mzn").write_text(LATIN)
    job = client.submit("minizinc", model="model.mzn", solver="other")
    monkeypatch.setenv("PATH", str(file.parent))
    with pytest.raises(InputError, match="apt install minizinc"):
        flattened(LATIN)
    new_process(client).drain()
    assert job.result["count"] == 12


def test_a_job_waits_for_a_worker_with_its_solver(client, register, vuelta):
    file = register("other", GECODE)
    Path("model.mzn").write_text(LATIN)
    job = client.submit("minizinc", model="model.mzn", solver="other")
    file.unlink()
    vuelta.start("worker", "-j", 1)
    until(lambda: "no FlatZinc solver test.other" in (job.status()["waiting_for"] or ""))


def test_a_job_is_not_run_without_its_key(client, vuelta, monkeypatch):
    Path("model.mzn").write_text(LATIN)
    job = client.submit("minizinc", model="model.mzn")
    monkeypatch.setenv("VUELTA_KEY", "the key of somebody who is not to be trusted")
    vuelta("worker", "-j", 1, "--idle-exit", 1)
    assert job.status()["state"] == "queued"


def test_minizinc_judges_each_solution_of_a_table():
    right, wrong, outside = [2, 4, 1, 3], [1, 2, 3, 4], [2, 4, 1, 9]
    model = flattened(QUEENS, n=4)
    rejected, misshapen = checking.REJECTED, "it has not the form of a solution"
    found = checking.faults(*model, [wrong, right, outside, right[:3], right[::-1]])
    assert found == [rejected, None, rejected, misshapen, None]
    assert checking.faults(*model, [wrong]) == [rejected]
    assert checking.faults(*model, [right]) == [None]


def test_a_false_objective_is_rejected():
    claims = [[0, 2, 0, 1, 100], [0, 2, 0, 1, 101]]
    assert checking.faults(*flattened(SACK), claims) == [None, checking.REJECTED]


def test_a_recount_takes_another_solver_or_else_another_order(vuelta, register):
    Path("model.mzn").write_text(LATIN)
    vuelta("run", "minizinc", "model.mzn")
    assert "model-reversed-1" in vuelta("verify", 1, "--recount", "--sample", "100%").stdout
    register("lossy", """fzn-gecode "$@" | awk '/^x/ && !seen++ {getline; next} 1'""")
    job = vuelta.json("run", "minizinc", "model.mzn")["id"]
    assert "lossy" in vuelta("verify", job, "--recount", code=1).stdout
    assert not vuelta.json("status", job)["result"]["exact"]


def test_descents_average_to_the_count(impatient):
    impatient(1)
    tree = ModelTree(flattened(QUEENS, n=7)[1], solvers.GECODE, "count", reverse=False)
    rng, rounds = random.Random(0), 500
    descents = [tree.descend((move,), rng, allow(1)) for move in list(tree.moves(())) * rounds]
    subtrees = [each for descent in descents for each in descent]
    assert max(each.weight for each in subtrees) > 1
    mean = sum(each.weight * each.found.count for each in subtrees) / rounds
    assert mean == pytest.approx(40, rel=0.05)


@pytest.mark.parametrize(("choice", "first"), [("input_order", "y=1"), ("first_fail", "z=1")])
def test_the_first_move_follows_the_search_annotation(choice, first):
    search = f"solve :: int_search([y, z], {choice}, indomain_min) satisfy;"
    flat = flattened(f"var 1..2: x; var 1..4: y; var 1..3: z; {search}")[1]
    assert ModelTree(flat, solvers.GECODE, "count", reverse=False).label((0,)) == first
