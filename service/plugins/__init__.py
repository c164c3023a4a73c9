"""What a user's own problem is written with. The guide is in docs/reference/plugins/.

Each form of plug-in has a folder, with the class that users subclass and the code that runs it:

    search/         `Backtracking`          experiments/    `Trial` and `Command`
    cover/          `ExactCover`            evolution/      `Evolution`
    parts/          `SplitCommand`

The engine knows only `contract/`. The three on the left reach it through an adapter, so that their
helpers may have any name but a hook's. The three on the right are themselves an `Experiment`.
They all share:

    hooks.py            which members of a user's class count, and the refusal of a faulty one
    marks.py            the decorators `count_by`, `count_weight` and `memo_key`
    solution_hooks.py   the base of the adapters: `images`, properties and `picture`
    symmetry.py         counting classes of solutions from `images`
    base.py             the base of the three experiments
    compiled/           compiling users' functions
    outside/            running outside programs
    code/               turning users' files into what a job carries

`minizinc/` is no form to subclass, but a whole problem that runs as stored code, as plug-ins do.

A new form needs a name in `_MODULES` below and, if it has an adapter, a place beside each use of
`ExactCover` in `catalogue/loading.py`. Stored pickles refer to these names, so a released one stays
for ever. `submission/` carries the programs that commands name, and checks only a `Backtracking`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic import Field as Field

    from ..contract.input_file import InputFile as InputFile
    from ..contract.pictures import Board as Board
    from ..contract.problem import Options as Options
    from ..errors import InputError as InputError
    from .code.carrying import carried as carried
    from .cover.definition import ExactCover as ExactCover
    from .evolution.definition import Evolution as Evolution
    from .experiments.command import Command as Command
    from .experiments.trial import Trial as Trial
    from .marks import count_by as count_by
    from .marks import count_weight as count_weight
    from .marks import memo_key as memo_key
    from .parts.definition import SplitCommand as SplitCommand
    from .search.backtracking import Backtracking as Backtracking
    from .search.backtracking import solution_property as solution_property

_MODULES = {
    "Backtracking": ".search.backtracking",
    "Board": "..contract.pictures",
    "Command": ".experiments.command",
    "Evolution": ".evolution.definition",
    "ExactCover": ".cover.definition",
    "Field": "pydantic",
    "InputError": "..errors",
    "InputFile": "..contract.input_file",
    "Options": "..contract.problem",
    "SplitCommand": ".parts.definition",
    "Trial": ".experiments.trial",
    "carried": ".code.carrying",
    "count_by": ".marks",
    "count_weight": ".marks",
    "memo_key": ".marks",
    "solution_property": ".search.backtracking",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `status`, which needs only `code/`, does not wait for NumPy.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
