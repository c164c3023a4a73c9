"""What a user's own problem is written with. docs/writing-a-problem.md is the guide."""

from pydantic import Field

from .errors import InputError
from .problems.contract.input_file import InputFile
from .problems.contract.pictures import Board
from .problems.contract.problem import Options
from .problems.plugins.backtracking import Backtracking, solution_property
from .problems.plugins.command import Command
from .problems.plugins.evolution import Evolution
from .problems.plugins.exact_cover import ExactCover
from .problems.plugins.trial import Trial
from .problems.user_code.carrying import carried

__all__ = [
    "Backtracking",
    "Board",
    "Command",
    "Evolution",
    "ExactCover",
    "Field",
    "InputError",
    "InputFile",
    "Options",
    "Trial",
    "carried",
    "solution_property",
]
