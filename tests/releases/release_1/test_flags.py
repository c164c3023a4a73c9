"""Every command and built-in problem of release 1 still has its flags and their choices."""

import re

import pytest

CONNECTION = "--db --broker"
LIST = "--format=table,json,jsonl,csv --json"
SELECTION = "--where --distinct --limit --offset"
PROCESSES = "-j --processes"
COMMANDS = {
    "run": f"{PROCESSES} --name --priority --json",
    "submit": "--wait --name --priority --json",
    "worker": PROCESSES,
    "jobs": f"--problem --state=queued,running,paused,failed,done,cancelled --name --limit {LIST}",
    "status": "--json",
    "wait": "--timeout --json",
    "workers": f"--all {LIST}",
    "pause": "--json",
    "resume": f"--here {PROCESSES} --json",
    "cancel": "--json",
    "delete": "--yes",
    "results": LIST,
    "solutions": f"{SELECTION} --count {LIST}",
    "draw": f"-o --output {SELECTION} --animate",
    "report": "-o --output",
    "stats": f"--plot {LIST}",
    "compare": f"--plot {LIST}",
    "history": f"--seed --plot {LIST}",
    "problems": LIST,
    "estimate": "--seconds --json",
    "trace": "--max-nodes --format=tree,jsonl,dot,json,csv --json",
    "check-problem": "--json",
    "verify": f"--recount {PROCESSES} --json",
}
SEARCH = "--limit --keep --find=count,all"
GENETIC = "--population --elites --generations --mutation --crossover"
PROBLEMS = {
    "queens": f"--given --strategy=fast,vector,textbook {SEARCH},first",
    "magic": f"--given --grid --strategy=fast,cells,textbook {SEARCH},first",
    "knight": f"--start --closed --strategy=fast,guided,reachable,textbook {SEARCH},first",
    "knapsack": "--capacity --weights --values --copies --names --columns "
    f"--strategy=fast,textbook {SEARCH},best",
    "sudoku": f"--strategy=fast,textbook {SEARCH},first",
    "ga-sudoku": f"{GENETIC} --preset --fitness --seeds",
    "warnsdorff": "--start --seeds",
}
OPTION_LINE = re.compile(r"^  (-[\w-]+(?:, -[\w-]+)*)(?: \[([\w|-]+)\])?", re.MULTILINE)


def assert_offers(help, flags):
    offered = {
        flag: set(choices.split("|"))
        for spellings, choices in OPTION_LINE.findall(help)
        for flag in spellings.split(", ")
    }
    for flag, _, choices in (each.partition("=") for each in f"{flags} -h --help".split()):
        assert flag in offered, help
        assert not choices or offered[flag] >= set(choices.split(",")), help


def test_the_program(cli):
    assert_offers(cli("--help").out, f"--version {CONNECTION}")
    assert re.fullmatch(r"vuelta, version \S+\n", cli("--version").out)


def test_commands(cli):
    for command, flags in COMMANDS.items():
        connection = "" if command == "problems" else CONNECTION
        assert_offers(cli(command, "--help").out, f"{flags} {connection}")


@pytest.mark.parametrize("verb", ["run", "submit", "estimate", "trace", "check-problem"])
def test_problems(cli, verb):
    """A command's own flags may follow the problem too."""
    for problem, flags in PROBLEMS.items():
        assert_offers(cli(verb, problem, "--help").out, f"{flags} {COMMANDS[verb]} {CONNECTION}")
