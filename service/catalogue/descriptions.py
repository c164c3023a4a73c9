"""A problem and its options as plain data, from which lists and commands are made."""

import inspect
from enum import Enum
from typing import Any, get_args, get_origin

from ..contract.input_file import mentions_files
from ..contract.problem import SEVERAL, WORDS, Problem, Search
from ..option_names import DEFINITIONS


def details(problem: Problem) -> dict[str, Any]:
    """Describe a problem with its help and its options, the positional ones first."""
    fields = problem.options.model_fields
    options = [
        {
            "name": name,
            "help": fields[name].description or "",
            "form": _form(problem, name),
            "required": fields[name].is_required(),
            "default": _plain_or_none(fields[name].default),
        }
        for name in dict.fromkeys([*problem.arguments, *fields])
    ]
    search = problem if isinstance(problem, Search) else None
    help = inspect.cleandoc(problem.__doc__ or "")
    return {
        "name": problem.name,
        "kind": "search" if search else "seeded",
        "summary": help.partition("\n")[0],
        "finds": [*search.finds, "estimate"] if search else [],
        "strategies": list(search.strategies if search else ()),
        "help": help,
        "options": options,
    }


def outline(problem: Problem) -> dict[str, Any]:
    """Return what a job's readers need to know of its problem, so that they import no plug-in."""
    fields = problem.options.model_fields
    hooks = getattr(problem, "hooks", None) if isinstance(problem, Search) else None
    if hooks is None:
        hooks = [
            name
            for name in ("images", "picture")
            if getattr(type(problem), name) is not getattr(Problem, name)
        ]
    return {
        "arguments": list(problem.arguments),
        "words": next((name for name in fields if _form(problem, name) == "words"), None),
        "flags_on": [name for name, field in fields.items() if field.default is True],
        "files": [name for name, field in fields.items() if mentions_files(field.annotation)],
        "properties": list(problem.property_names),
        "scores": list(getattr(problem, "scores", ())),
        "has_images": "images" in hooks,
        "has_picture": "picture" in hooks,
    }


def _form(problem: Problem, name: str) -> str:
    field = problem.options.model_fields[name]
    if name in problem.arguments:
        return next((each for each in (WORDS, SEVERAL) if each in field.metadata), "argument")
    if name == DEFINITIONS and any(get_origin(it) is dict for it in get_args(field.annotation)):
        return "list"
    if field.annotation is bool:
        return "flag"
    return "list" if get_origin(field.annotation) is list else "value"


def _plain_or_none(default: Any) -> Any:
    plain = default.value if isinstance(default, Enum) else default
    return plain if type(plain) in (bool, int, float, str) else None
