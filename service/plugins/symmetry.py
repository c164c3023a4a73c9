"""A plug-in's symmetries, which are known only as the `images` of each solution.

Each class is counted by its least member. So it does not matter whether `images` gives the solution
itself, or one image twice.
"""

from collections.abc import Callable, Iterable
from typing import Any

from ..contract.blocks import as_solution, has_rows
from ..contract.tree import Solution
from ..errors import InputError

CAREFUL_SOLUTIONS = 5
"""How many of the first solutions have their images checked, for their form and for closure."""
SOLUTIONS_FOR_IMAGES = 4096
"""How many solutions a count by symmetry classes takes from a tree at a time."""

Frozen = tuple[Any, ...]
"""A solution as tuples, which can be hashed."""


class Symmetry:
    def __init__(
        self, images: Callable[[Solution], Iterable[Any]], careful: int = CAREFUL_SOLUTIONS
    ) -> None:
        self._images, self._careful = images, careful

    def class_of(self, solution: Solution) -> set[Frozen]:
        if self._careful:
            self._check(solution)
            self._careful -= 1
        frozen = freeze(solution)
        images = self._images(thaw(frozen))  # A copy, which it may change.
        if has_rows(solution):
            return {frozen, *(tuple(map(tuple, image)) for image in images)}
        return {frozen, *map(tuple, images)}

    def tally(self, solutions: list[Solution]) -> tuple[int, int]:
        """Return the `symmetric` and the `missing_images` of a `SubtreeResult`."""
        classes = in_classes = 0
        for solution in solutions:
            members = self.class_of(solution)
            if freeze(solution) == min(members):
                classes += 1
                in_classes += len(members)
        return classes - len(solutions), in_classes - len(solutions)

    def _check(self, solution: Solution) -> None:
        def checked_class(of: Frozen) -> set[Frozen]:
            images = list(map(as_solution, self._images(thaw(of))))
            if any(has_rows(image) != has_rows(solution) for image in images):
                raise InputError(f"the images of {solution} must have its form: rows, or no rows")
            return {of, *map(freeze, images)}

        members = checked_class(freeze(solution))
        for image in members:
            if checked_class(image) != members:
                raise InputError(
                    f"images must give every symmetry, also those that combine two: {solution} has"
                    f" the image {thaw(image)}, but the two have not the same images"
                )


def freeze(solution: Solution) -> Frozen:
    return tuple(map(tuple, solution)) if has_rows(solution) else tuple(solution)


def thaw(frozen: Frozen) -> Solution:
    return list(map(list, frozen)) if frozen and type(frozen[0]) is tuple else list(frozen)
