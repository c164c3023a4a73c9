"""The commands, problems, flags and choices that release 2 added."""

import pytest

from tests.releases.release_1.test_flags import CONNECTION, assert_offers

LIST = "--format=table,json,jsonl,csv,markdown,latex --json"
STUDY = f"--instance --plot {LIST}"
COMMANDS = {
    "run": "--max-cpu",
    "submit": "--max-cpu",
    "worker": "--idle-exit --time-limit",
    "jobs": f"--owner --follow {LIST}",
    "workers": LIST,
    "resume": "--restart --keep-work --failed --precision --max-cpu",
    "results": LIST,
    "table": f"--column=count,distinct,value,nodes {LIST} --format=bfile",
    "solutions": LIST,
    "report": "--instance",
    "stats": STUDY,
    "compare": STUDY,
    "rank": STUDY,
    "history": LIST,
    "verify": "--sample --seed",
    "export": "--format=vuelta,iohprofiler -o --output --instance",
    "import": "--json",
    "disk": LIST,
    "compact": "--json",
    "serve": "--host --port --read-only",
}
ESTIMATE = "--find=estimate --precision --seed"
GENETIC = "--population --elites --generations --mutation --crossover --evaluations --seeds"
PROBLEMS = {
    "queens": ESTIMATE,
    "magic": ESTIMATE,
    "knight": f"--strategy=frontier {ESTIMATE}",
    "knapsack": "--weight-column --value-column --copies-column --name-column --first-line "
    f"--last-row {ESTIMATE}",
    "sudoku": ESTIMATE,
    "cover": f"--find=count,all,first --strategy=fast,textbook --limit --keep {ESTIMATE}",
    "cheapest": f"--find=count,all,first,best {ESTIMATE}",
    "walks": "--limit --vuelta-limit",
    "tour": f"{GENETIC} --crossover-operator --mutation-operator",
    "bowl": f"{GENETIC} --crossover-eta --mutation-eta",
}


def test_commands(cli):
    for command, flags in COMMANDS.items():
        assert_offers(cli(command, "--help").out, f"{flags} {CONNECTION}")


@pytest.mark.parametrize("verb", ["run", "submit"])
def test_problems(cli, verb):
    for problem, flags in PROBLEMS.items():
        assert_offers(cli(verb, problem, "--help").out, f"{flags} {COMMANDS[verb]}")
