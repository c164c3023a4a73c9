"""What a user's own problem is written with. docs/writing-a-problem.md is the guide.

Each form of plug-in has a folder, with the class that users subclass and the code that runs it:

    search/         `Backtracking`          experiments/    `Trial` and `Command`
    cover/          `ExactCover`            evolution/      `Evolution`

`compiled/` compiles users' functions, and `code/` turns their files into what a job carries.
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
    "Trial": ".experiments.trial",
    "carried": ".code.carrying",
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
