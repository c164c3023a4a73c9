"""Which options take ranges, and which values a range gives them.

Pydantic reads the text `0-5` as the integer -5. So before it sees an option, a range in it is
either expanded or refused.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError

from ...contract.input_file import mentions_files
from ...contract.problem import BOARD_SIZE, Experiment
from ...errors import InputError
from ...inputs import ranges

Model = type[BaseModel]
ROWS = re.compile(r"([0-9]{1,9})\s*[x×]\s*", re.IGNORECASE)
DEFAULT = "default"
"""The word that, among a setting's values, stands for not giving the setting."""
ZERO_BEFORE_MINUS = re.compile(r"^[\s+-]*0[0_]*(?=-)")


def is_ranged(model: Model, name: str, given: Any) -> bool:
    """Tell whether a value is a text with a range or a list, and its option takes those."""
    if not (isinstance(given, str) and ranges.means_several(given) and name in model.model_fields):
        return False
    if _is_board(model, name):
        return True
    return _is_whole(model, name) and not _has_own_meaning(model, name, given)


def expand(model: Model, name: str, values: Iterable[Any], most: int) -> list[Any]:
    """Replace each range among an option's values by its members, and stop at one over `most`."""
    found: list[Any] = []
    for value in values:
        if is_ranged(model, name, value):
            found += _members(name, value, _is_board(model, name), most + 1 - len(found))
        else:
            found.append(value)
        if len(found) > most:
            break
    return found


def values_of_setting(problem: Experiment, name: str, given: Any, most: int) -> Sequence[Any]:
    """Return the values that a setting of an experiment is swept over."""
    model, values = problem.options, problem.sweep(name, given)
    if name not in model.model_fields or isinstance(values, range):
        return values
    if isinstance(given, str) and _holds_numbers(model.model_fields[name].annotation):
        ranges.refuse_thousands(given)
    if len(expanded := expand(model, name, values, most)) > most:
        raise InputError(f"the values of {name} are over the limit of {most:,} configurations")
    return expanded


def is_default(value: Any) -> bool:
    return isinstance(value, str) and value == DEFAULT


def takes_default(model: Model, name: str) -> bool:
    """Tell whether DEFAULT can be among a setting's values, as it cannot if any text may be."""
    field = model.model_fields.get(name)
    if field is None or field.is_required() or mentions_files(field.annotation):
        return False
    return not _has_own_meaning(model, name, DEFAULT)


def refuse_ranges(model: Model, given: Mapping[str, Any]) -> None:
    """Refuse a range that stands where one number must."""
    for name, value in given.items():
        field = model.model_fields.get(name)
        if not (field and _holds_numbers(field.annotation)):
            continue
        text = next(filter(ranges.means_several, _texts_in(value)), None)
        if text is None or _has_own_meaning(model, name, value):
            continue
        if not isinstance(value, str):
            advice = "give each of its entries apart, as by repeating the option"
        elif _is_whole(model, name):
            advice = (
                "it takes one number here. Only `run` and `submit`, or `sweep` in Python, make a"
                " job for each value of a problem's own option"
            )
        else:
            advice = "only whole numbers have ranges. Give one number, such as 0.5"
        raise InputError(f"{name} cannot be {text!r:.60}: {advice}")


def kinds_of(annotation: Any) -> set[Any]:
    """Return the types that an option may have, apart from None."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return {kind for each in arguments for kind in kinds_of(each)} - {NoneType}
    if origin is Annotated:
        return kinds_of(arguments[0])
    if origin is Literal:
        return set(map(type, arguments))
    for other_name in ("__supertype__", "__value__"):  # Of a `NewType`, and of a `type` statement.
        if hasattr(annotation, other_name):
            return kinds_of(getattr(annotation, other_name))
    return {annotation}


def _is_board(model: Model, name: str) -> bool:
    return BOARD_SIZE in model.model_fields[name].metadata


def _is_whole(model: Model, name: str) -> bool:
    return any(_is_kind_of(kind, int) for kind in kinds_of(model.model_fields[name].annotation))


def _holds_numbers(annotation: Any) -> bool:
    """Tell whether a type is a number, or a collection with numbers in it."""
    return any(
        _is_kind_of(kind, int, float, Decimal) or any(map(_holds_numbers, get_args(kind)))
        for kind in kinds_of(annotation)
    )


def _is_kind_of(kind: Any, *numbers: type) -> bool:
    return isinstance(kind, type) and issubclass(kind, numbers) and kind is not bool


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | set | dict):
        for each in value.items() if isinstance(value, dict) else value:
            yield from _texts_in(each)


def _has_own_meaning(model: Model, name: str, given: Any) -> bool:
    """Tell whether the option takes this as one value: it may be text, or have a validator."""
    try:
        model.model_validate({name: _starting_from_one(given)})
    except ValidationError as errors:
        return all(each["type"] == "missing" for each in errors.errors())
    except Exception:  # A validator that needs the other options too.
        return False
    return True


def _starting_from_one(given: Any) -> Any:
    """Put `1-5` for `0-5`, so that pydantic cannot accept it by its own misreading."""
    if isinstance(given, str):
        return ZERO_BEFORE_MINUS.sub("1", given)
    if isinstance(given, dict):
        return dict(map(_starting_from_one, given.items()))
    if isinstance(given, list | tuple | set):
        return list(map(_starting_from_one, given))
    return given


def _members(name: str, text: str, is_board: bool, most: int) -> list[Any]:
    """List the numbers or the boards that a text means, up to `most` of them."""
    found: list[Any] = []
    for part in ranges.parts_of(text):
        rows = None
        if is_board and (match := ROWS.match(part)):  # Both `3x4-12` and `3x4-3x12`.
            rows = match[1]
            part = re.sub(rf"(?<![0-9]){rows}\s*[xX×]\s*(?=[0-9])", "", part, count=2)
        if (numbers := ranges.numbers_in(part)) is None:
            forms = "6, 5-8, 3x10,3x12 or 3x4-12" if is_board else "8, 4-16 or 4,6,8"
            raise InputError(f"{name} cannot be {text!r:.60}: write it as {forms}")
        found += [f"{rows}x{number}" if rows else number for number in numbers[: most - len(found)]]
    # Repeats are dropped only from a whole list, or one that was cut could pass for it.
    return list(dict.fromkeys(found)) if len(found) < most else found
