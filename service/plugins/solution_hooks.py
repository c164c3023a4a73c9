"""The hooks that any user's search may have for its solutions: images, properties and a picture."""

import inspect
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.blocks import as_solution, block_of
from ..contract.pictures import Board, Picture
from ..contract.problem import Params, Search
from ..contract.tree import Block, Solution
from ..errors import InputError
from .hooks import arguments_of
from .symmetry import CAREFUL_SOLUTIONS, Symmetry

SOLUTION_HOOKS = {"images": ("options", "solution"), "picture": ("options", "solution")}
USED_ONLY_UNDER = {
    "value": ("best",),
    "bound": ("best",),
    "images": ("count", "all", "estimate"),
    "picture": ("all", "first", "best"),
}
"""The values of `--find` under which each hook is used. Every job uses the unlisted hooks."""


class SolutionHooks(Search):
    """The base of the adapters for `Backtracking`, `ExactCover` and `SplitCommand`."""

    hooks: list[str]
    """The names of the hooks that the user's class has in the right shape."""
    misfits: dict[str, str]
    """The refusal for each member that has a hook's name and another shape."""

    def __init__(self, definition: Any) -> None:
        self.name, self.options = definition.name, definition.options
        self.__doc__ = definition.__doc__
        self.arguments = arguments_of(definition)
        members = inspect.getmembers_static(definition, inspect.isfunction)
        self.property_names = tuple(
            name for name, method in members if hasattr(method, "is_solution_property")
        )

    def review_definition(self, params: Params, find: str) -> None:
        for name, refusal in self.misfits.items():
            if name not in USED_ONLY_UNDER or find in USED_ONLY_UNDER[name]:
                raise InputError(refusal)

    @abstractmethod
    def on_solution(self, params: Params, name: str) -> Callable[[Solution], Any]:
        """Return one of the user's methods as a function of a stored solution."""

    def symmetry(self, params: Params, careful: int = CAREFUL_SOLUTIONS) -> Symmetry:
        return Symmetry(self.on_solution(params, "images"), careful)

    def images(self, params: Params, block: Block) -> Iterable[Block]:
        """Return only the least image of each solution, which is all that the engine needs."""
        if "images" not in self.hooks:
            return ()
        symmetry = self.symmetry(params, careful=0)  # The tree has checked them.
        return [block_of([as_solution(min(symmetry.class_of(each))) for each in block.tolist()])]

    def properties(self, params: Params, block: Block) -> Mapping[str, NDArray[Any]]:
        return {
            name: np.fromiter(map(self.on_solution(params, name), block.tolist()), object)
            for name in self.property_names
        }

    def picture(self, params: Params, instance: str | None, solution: Solution) -> Picture | None:
        if "picture" not in self.hooks:
            return None
        drawn = self.on_solution(params, "picture")(solution)
        board = drawn if isinstance(drawn, Board) else Board(drawn)
        return replace(board, cells=_as_text(board.cells))


def _as_text(rows: Iterable[Sequence[Any]] | str) -> list[list[str]]:
    rows = rows.splitlines() if isinstance(rows, str) else rows
    return [["" if cell is None else str(cell).strip() for cell in row] for row in rows]
