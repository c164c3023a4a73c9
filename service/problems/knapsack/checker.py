"""Checks that a filling fits, in plain Python and sharing no code with the searches."""

from operator import mul

from ...contract.tree import Solution
from .items import ANY_NUMBER, Items


def total(amounts: list[int], filling: Solution) -> int:
    """Add up the weight or the value of a filling, given that of each item."""
    return sum(map(mul, amounts, filling))


def fault(items: Items, filling: Solution) -> str | None:
    """Say what is wrong with a filling, or return None."""
    if len(filling) != len(items.weights):
        return f"it has {len(filling)} entries for {len(items.weights)} items"
    for item, (taken, copies) in enumerate(zip(filling, items.copies, strict=True)):
        if not isinstance(taken, int) or taken < 0:
            return f"{taken!r} is no number of copies of {items.name(item)}"
        if copies != ANY_NUMBER and taken > copies:
            return f"it takes {taken} of {items.name(item)}, but there are only {copies}"
    weight = total(items.weights, filling)
    if weight > items.capacity:
        capacity = items.weight(items.capacity)
        return f"it weighs {items.weight(weight):f}, over the capacity of {capacity:f}"
    return None
