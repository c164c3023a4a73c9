"""`replay`: repeating one run in the foreground, and comparing its end with the stored one.

The run gets a new process, with this one's terminal. So its environment and its order of sets are
those of a worker's process, and it cannot reach this one's secrets.
"""

import os
import subprocess
import sys
from multiprocessing import Pipe

from ..catalogue.handles import Handle, Plugin
from ..credentials import without_secrets
from ..errors import InputError
from ..jobs.records import CRASHED, Record
from ..settings import repeatable
from ..store.results.result_rows import StoredJob
from . import replay_process
from .replay_process import Request

COMPARED = "best_fitness", "evaluations", "generations", "solved", "best"
"""The figures that depend on the seed alone. A metric, such as a time, need not."""
SHOWN = *COMPARED, "metrics", "error"


def replay(
    job: StoredJob, problem: Handle, config: int, seed: int, *, pdb: bool, output: int | None = None
) -> Record:
    """Repeat a run. Return how it has ended, how it was stored, and whether the two agree.

    What the run prints goes to the descriptor `output`, or else to standard output.
    """
    spec = job.spec
    if spec.algorithm not in problem.trees:
        raise InputError(f"job {job.id} needs {spec.algorithm}, which this code lacks")
    location = problem.process.location if isinstance(problem, Plugin) else None
    search_path = list(map(os.path.abspath, sys.path))
    request = Request(location, search_path, spec, job.configs[config], seed, job.files, pdb)
    replayed = dict.fromkeys(SHOWN) | _in_foreground(request, output)
    stored = next(
        ({key: run[key] for key in SHOWN} for run in job.runs(config=config, seed=seed)), None
    )
    differences = None if stored is None else _differences(stored, replayed)
    return {
        "job": job.id,
        "config": job.configs[config],
        "seed": seed,
        "same": None if differences is None else not differences,
        "differences": differences or [],
        "stored": stored,
        "replayed": replayed,
    }


def _differences(stored: Record, replayed: Record) -> list[str]:
    if stored["error"] is None and replayed["error"] is None:
        return [key for key in COMPARED if stored[key] != replayed[key]]
    # The words may name a temporary file or an address, and a worker cuts them short.
    kinds = {run["error"] and run["error"].partition(": ")[0] for run in (stored, replayed)}
    return ["error"] if len(kinds) > 1 else []


def _in_foreground(request: Request, output: int | None) -> Record:
    ours, theirs = Pipe()
    environment = without_secrets() | repeatable()
    environment["PYTHONBREAKPOINT"] = os.environ.get("PYTHONBREAKPOINT", "")
    words = [sys.executable, "-P", "-u", "-m", replay_process.__name__, str(theirs.fileno())]
    sys.stdout.flush()
    with (
        ours,
        subprocess.Popen(
            words, stdout=output, env=environment, pass_fds=[theirs.fileno()]
        ) as process,
    ):
        theirs.close()
        try:
            ours.send(request)
            answer: Record | InputError = ours.recv()
        except (EOFError, OSError):
            return {"error": CRASHED}
        except BaseException:
            process.kill()
            raise
    if isinstance(answer, InputError):
        raise answer
    return answer
