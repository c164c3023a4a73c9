"""The program in which `replay` makes its run. Its argument is the descriptor of a connection."""

import bdb
import json
import pdb
import sys
from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, cast

from ..catalogue import registry
from ..contract.fitness import as_fitness, int_if_whole
from ..contract.input_file import FileContent, attach
from ..contract.problem import Experiment, Params
from ..credentials import redact
from ..errors import InputError
from ..jobs.records import Record
from ..jobs.spec import Spec
from ..plugins.code.errors import with_place, with_traceback
from ..plugins.code.location import Location


class Request(NamedTuple):
    location: Location | None
    """The place of a plug-in's code. A built-in problem has none."""
    search_path: list[str]
    spec: Spec
    config: Params
    seed: int
    files: Sequence[FileContent]
    """The job's input files, which its configuration can find only while they are held."""
    pdb: bool


def main() -> None:
    sys.set_int_max_str_digits(0)
    with Connection(int(sys.argv[1])) as connection:
        try:
            connection.send(_outcome(connection.recv()))
        except (bdb.BdbQuit, KeyboardInterrupt):
            connection.send(InputError("the run was broken off, so there is nothing to compare"))


def _outcome(request: Request) -> Record:
    from ..catalogue import loading
    from ..plugins.experiments import time_limit
    from ..plugins.outside import running

    def on_event(name: str, arguments: Any) -> None:
        if name == "pdb.Pdb":
            time_limit.lift()

    sys.addaudithook(on_event)
    running.on_output = _show
    try:
        if request.location:
            loading.load(request.location, request.search_path)
        return _run(request)
    except bdb.BdbQuit:
        raise
    except (Exception, SystemExit) as error:
        print(with_traceback(error), file=sys.stderr)
        if request.pdb:
            pdb.post_mortem(error.__traceback__)
        return {"error": redact(with_place(error))}


def _run(request: Request) -> Record:
    from ..jobs.searching.serial import run_to_end

    spec, config = request.spec, attach(request.config)
    problem = cast(Experiment, registry.to_run(*spec.needs))
    run = run_to_end(problem, spec.algorithm, config, request.seed)
    return {
        "best_fitness": int_if_whole(as_fitness(run.best_fitness)),
        "evaluations": int(run.evaluations),
        "generations": int(run.generations),
        "solved": problem.check(config, None, run.best) is None if spec.has_checker else None,
        "best": json.loads(json.dumps(run.best)),  # As the database would give it back.
        "metrics": run.metrics,
    }


def _show(output: bytes) -> None:
    sys.stdout.buffer.write(output)


if __name__ == "__main__":
    main()
