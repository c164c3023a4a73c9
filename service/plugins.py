"""What a user's own problem is written with. docs/writing-a-problem.md is the guide."""

from pydantic import Field

from .errors import InputError
from .problems.custom.backtracking import Backtracking
from .problems.custom.trials import Trial
from .problems.evolution.definition import Evolution
from .problems.problem import Options

__all__ = ["Backtracking", "Evolution", "Field", "InputError", "Options", "Trial"]
