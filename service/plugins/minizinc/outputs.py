"""Which variables does a model output? MiniZinc's specification of output has the answer.

The solver is not asked for a variable that is defined by `=`, as in `var int: sum = x + y`. It is
asked for `x` and `y`, which would be counted in its place. Nor is it asked for one that flattening
has fixed, or found equal to another. So each of those gets a twin with no definition, and the
solver prints that.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ...errors import InputError
from .flatzinc import NAME

TWIN = "vuelta_twin_"
STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
GENERATED = re.compile(rf"[|,] *((?:(?:{NAME}) *, *)*(?:{NAME})) in ")
LET = re.compile(r"\blet *\{(.*?)\} *in\b", re.DOTALL)
DECLARATION = re.compile(rf"(function |predicate |test )?(?:[^:(]*:)? *({NAME})(.*)", re.DOTALL)


class Outputs(NamedTuple):
    variables: set[str]
    """The variables that the output uses, itself or through functions and `output_only` values."""
    defined: set[str]
    """The output variables that the solver does not print, being fixed or defined by others."""


def showing_only(specification: str, names: Iterable[str]) -> str:
    """Replace the output item that MiniZinc has made up, whose local names could hide variables."""
    shown = ", ".join(f"show('{name}')" for name in names)
    return re.sub(r"^output\b.*", lambda _: f"output [{shown}];", specification, flags=re.MULTILINE)


def read_outputs(
    specification: str, known_variables: set[str], is_output_only: Callable[[str], bool]
) -> Outputs:
    """Find a model's output variables in its specification of output.

    That declares a fixed variable just as it does a parameter, so `known_variables` must name it.
    """
    uses: dict[str, set[str]] = {}
    """The names in each declaration, after its own."""
    roots, functions, printed = set[str](), set[str](), set[str]()
    for item in _items(text := STRING.sub("", specification)):
        if re.match(r"output\b", item):
            roots |= _names(item)
        elif found := DECLARATION.match(item):
            name = found[2].strip("'")
            signature = found[3].partition("=")[0] if found[1] else ""
            uses[name] = uses.get(name, set()) | (_names(found[3]) - _parameters(signature))
            if found[1]:
                functions.add(name)
            elif "=" not in found[3]:
                printed.add(name)

    def reached(names: set[str], goes_through: Callable[[str], bool]) -> set[str]:
        seen, left = set[str](), names & uses.keys()
        while left:
            seen.add(name := left.pop())
            left |= (uses[name] & uses.keys()) - seen if goes_through(name) else set()
        return seen

    def is_helper(name: str) -> bool:
        return name in functions or is_output_only(name)

    mentioned = {name for name in reached(roots, is_helper) if not is_helper(name)}
    known = printed | known_variables
    variables = {name for name in mentioned if reached({name}, lambda _: True) & known}
    defined = variables - printed
    ingredients = reached({it for name in defined for it in uses[name]}, lambda _: True)
    declared = re.findall(rf": *({NAME})", " ".join(LET.findall(text)))
    local = _names(" ".join(declared + GENERATED.findall(text)))
    if unclear := sorted(local & variables & ingredients):
        raise InputError(f"the output has a local name {unclear[0]}, as a variable has: rename one")
    return Outputs(variables, defined)


def twins(outputs: Outputs, types: Mapping[str, Any]) -> str:
    """Write the items that give each defined variable its twin."""
    lines = []
    for name in sorted(outputs.defined):
        own, twin, kind = f"'{name}'", _twin(name), types[name]["type"]
        if dimensions := types[name].get("dim"):
            ends = (
                [f"_{at + 1}of{dimensions}" for at in range(dimensions)] if dimensions > 1 else [""]
            )
            sets = ", ".join(f"index_set{end}({own})" for end in ends)
            lines += [
                f"array[{sets}] of var {kind}: {twin};",
                f"constraint forall({TWIN} in 1..length({own}))"
                f"(array1d({twin})[{TWIN}] = array1d({own})[{TWIN}]);",
            ]
        else:  # A twin that is no array might itself become defined, by an equal variable.
            lines += [f"array[1..1] of var {kind}: {twin};", f"constraint {twin}[1] = {own};"]
    # An output item replaces the default output, so it has to name the others too.
    shown = [_twin(it) if it in outputs.defined else it for it in sorted(outputs.variables)]
    return "\n".join([*lines, *(f"output [show('{name}')];" for name in shown)])


def printing_only(flatzinc: str, outputs: Outputs) -> str:
    """Stop the solver from printing the variables that serve only to work out others."""

    def declaration(found: re.Match[str]) -> str:
        return found[0] if own_name(found[2]) in outputs.variables else found[1]

    marked = rf"^((?:var|array) [^:\n]*: *({NAME}).*?):: *output_(?:var|array\(.*?\))"
    return re.sub(marked, declaration, flatzinc, flags=re.MULTILINE)


def own_name(printed: str) -> str:
    """Return the model's name for a variable that the solver prints."""
    is_twin = printed.startswith(TWIN)
    return bytes.fromhex(printed.removeprefix(TWIN)).decode() if is_twin else printed.strip("'")


def _twin(name: str) -> str:
    return TWIN + name.encode().hex()  # MiniZinc would rename one that needs quotes.


def _parameters(signature: str) -> set[str]:
    return {name.strip("'") for name in re.findall(rf": *({NAME}) *[,)]", signature)}


def _names(text: str) -> set[str]:
    return {name.strip("'") for name in re.findall(NAME, text)}


def _items(text: str) -> Iterator[str]:
    """Split at the semicolons that are not within the braces of a `let`."""
    start = depth = 0
    for mark in re.finditer("[{};]", text):
        depth += {"{": 1, "}": -1, ";": 0}[mark[0]]
        if mark[0] == ";" and not depth:
            yield text[start : mark.start()].strip()
            start = mark.end()
