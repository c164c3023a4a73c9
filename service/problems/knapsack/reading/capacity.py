"""Puts the capacity into the unit of the weights, or refuses where that would be a guess."""

from dataclasses import replace

from ....errors import InputError
from .raw_instance import Amount, RawInstance, in_common_unit
from .units import Unit


def with_capacity_of(raw: RawInstance, stated: RawInstance) -> RawInstance:
    """Return the instance with the capacity that the options state, if they state one."""
    if stated.capacity is None:
        return raw
    own, weights = raw.capacity_unit, raw.weight_unit
    if own and weights and not stated.capacity_unit and own.ratio_to(weights) not in (None, 1):
        raise InputError(
            f"the file has its capacity in {own} and its weights in {weights}: give --capacity"
            f" '{stated.capacity} {own}' or '{stated.capacity} {weights}'"
        )
    notes = [*raw.notes]
    if raw.capacity and (raw.capacity, own) != (stated.capacity, stated.capacity_unit or own):
        notes.append("--capacity replaces the capacity in the file.")
    return replace(raw, capacity=stated.capacity, capacity_unit=stated.capacity_unit, notes=notes)


def convert(raw: RawInstance) -> None:
    """Convert the capacity in place. If it or the weights lack a unit, they take the other's."""
    if raw.capacity is None or not raw.weights or not (raw.capacity_unit or raw.weight_unit):
        return
    weights = raw.weight_unit or Unit()
    own = raw.capacity_unit or weights
    if weights.is_rate and not (raw.capacity_unit and own.name == weights.name):
        raise InputError(
            f"the weights are in {weights.name}, and percentages or other rates add up only as"
            " shares of one whole: give them as amounts, or the capacity as a share too, as in"
            f" --capacity 100{weights.name}"
        )
    ratio = own.ratio_to(weights)
    if ratio is None or (own.is_rate and own.name != weights.name):
        raise InputError(
            f"the capacity is in {own} and the weights are in {str(weights) or 'no unit'}, and no"
            " agreed factor converts them: give --capacity in the unit of the weights"
        )
    written, exact = raw.capacity, raw.capacity.fraction * ratio
    # No filling weighs between two multiples of the weights' last place, so this loses nothing.
    capacity = Amount.of(exact) or Amount.floor(exact, max(each.places for each in raw.weights))
    _refuse_another_scale(raw, written, capacity)
    raw.capacity = capacity
    if ratio != 1:
        raw.notes.append(f"The capacity of {written} {own} is {f'{capacity} {weights}'.strip()}.")
    elif not raw.capacity_unit and str(weights):
        raw.notes.append(f"The capacity is in the unit of the weights, {weights}.")


def _refuse_another_scale(raw: RawInstance, written: Amount, capacity: Amount) -> None:
    """Refuse where one side states no scale, and the numbers show that it lacks the other's."""
    (room, *weights), _ = in_common_unit([capacity, *raw.weights])
    lightest = min(filter(None, weights), default=0)
    own, theirs = raw.capacity_unit, raw.weight_unit
    nothing_fits = 0 < room < lightest
    if own and not theirs:
        # As with `Capacity (thousands)` above weights that are in thousands too, but do not say so.
        if nothing_fits or (own.times > 1 and room >= max(own.times * lightest, sum(weights))):
            raise InputError(
                f"the capacity is {written} {own}, but the weights have no unit and seem to be in"
                " another: give --capacity as a bare number in their unit"
            )
    elif theirs and (not own or own.times < theirs.times):
        # As with 500000 for weights in thousands, where 500 would hold an item too.
        may_lack_multiplier = not own and theirs.times > 1 and room >= theirs.times * lightest > 0
        if nothing_fits or may_lack_multiplier:
            is_money = may_lack_multiplier and theirs.is_money
            plain = f"'{written} {theirs.name}' or " if is_money else ""
            named = f", {theirs}" if str(theirs) else ""
            raise InputError(
                f"the capacity {written} may not be in the unit of the weights{named}: give it with"
                f" its unit, such as --capacity {plain}'{written} {str(theirs) or 'thousand'}' if"
                " that is what you mean"
            )
