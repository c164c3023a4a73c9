"""Running MiniZinc on a model's files, for its FlatZinc and the variables of its solutions."""

import json
import re
import shutil
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ...contract.variables import BOOLEANS, Variable
from ...errors import InputError, MissingProgramError
from ...inputs.files import read_text
from ..code.code import MOST_MEGABYTES
from ..outside import running
from ..outside.running import ERRORS, OUTPUT, ProgramError
from .flatzinc import IMPOSSIBLE, FlatModel, Output, Unknown
from .outputs import own_name, printing_only, read_outputs, showing_only, twins
from .solvers import Solver
from .source import Source

OBJECTIVE = "_objective"
OWN_OUTPUT, TWINS_FILE = "vuelta-enums.mzn", "vuelta-twins.mzn"
INTERFACE = "--model-interface-only"
LONGEST_MESSAGE = 1_500
WARNING = re.compile(r"^(?:.*:[0-9.-]+:\n)?Warning: .*\n(?:[ \t].*\n)*\n*", re.MULTILINE)
CAUSE_AND_LINE = re.compile(r"^Warning: (.*(?:\n +\(.*)?)\n(.*\.mzn:[0-9]+)", re.MULTILINE)
MOST_WARNINGS = 3
BY_VARIABLES = "Solutions are told apart by the whole of {}, and not by the text of the output."
NO_VARIABLES = "The output mentions no variable, so the count is 1 if there is any solution."
ON_STANDARD_LIBRARY = (
    "The library of {} does not suit this MiniZinc, so global constraints are decomposed, as by"
    " `-G std`. That may be slower."
)


class Flattened(NamedTuple):
    flatzinc: str
    variables: list[Variable]
    objective: str | None
    """The name of the variable that is optimised, if one is."""
    notes: list[str]


def to_flatzinc(source: Source, solver: Solver) -> tuple[str, str, list[str]]:
    """Return a model's FlatZinc, its specification of output, and notes for the user."""
    with TemporaryDirectory(prefix="vuelta-") as name:
        folder, notes = Path(name), []
        results = folder / ".fzn", folder / ".ozn"
        words = ["-c", *_written(source, folder)]
        words += ["--fzn", str(results[0]), "--ozn", str(results[1])]
        try:
            said = _minizinc(solver, words, folder, ERRORS)
        except InputError:  # Debian's library for Gecode is older than its MiniZinc.
            said = _minizinc(solver, ["-G", "std", *words], folder, ERRORS)
            notes.append(ON_STANDARD_LIBRARY.format(solver.id))
        flatzinc, output = (read_text(each, MOST_MEGABYTES) for each in results)
    return flatzinc, output, notes + _warnings(said.replace(f"{folder}/", ""), source)


def _warnings(said: str, source: Source) -> list[str]:
    """Word MiniZinc's first warnings about the user's files, such as of an index out of range."""
    worded = (
        f"MiniZinc warns at {place}: {' '.join(cause.split())}."
        for cause, place in CAUSE_AND_LINE.findall(said)
        if place.rpartition(":")[0] in source.files
    )
    return list(dict.fromkeys(worded))[:MOST_WARNINGS]


def flatten(source: Source, solver: Solver) -> Flattened:
    flatzinc, output, notes = to_flatzinc(source, solver)
    types = _described(source, solver, "--model-types-only")["var_types"]["vars"]
    interface = _described(source, solver, INTERFACE)
    default_output = [name for name in interface["output"] if name in types]
    if not (has_output_item := interface.get("has_output_item")):
        output = showing_only(output, default_output)
    elif (unmarked := source.without_output_marks()) != source:  # An item overrides the marks.
        listed = _described(unmarked, solver, INTERFACE)["output"]
        default_output += [name for name in listed if name in types]
    plain = {name for name in default_output if _is_plain(types[name])}
    wanted = read_outputs(output, plain, source.is_output_only)
    if wanted.defined:
        for name in sorted(wanted.defined):
            _require_plain(name, types)
        with_twins = source.with_file(TWINS_FILE, twins(wanted, types))
        flatzinc, _, notes = to_flatzinc(with_twins, solver)
        flatzinc = printing_only(flatzinc, wanted)
    model = FlatModel(flatzinc)
    outputs = {own_name(name): each for name, each in model.outputs.items()}
    _refuse_others(model, outputs, types, default_output)
    if IMPOSSIBLE not in flatzinc and (lost := sorted(wanted.variables - outputs.keys())):
        raise InputError(f"the solver cannot be made to print the output variable {lost[0]}")
    names = [name for name in types if name in outputs]
    enums = _members(source, solver, {it for name in names for it in _enums_of(types[name])})
    variables = [_variable(outputs[name], types[name], enums) for name in names]
    if has_output_item and not model.sense and IMPOSSIBLE not in flatzinc:
        notes.append(BY_VARIABLES.format(", ".join(names)) if names else NO_VARIABLES)
    objective = None
    if model.sense:
        scalars = (each.name for each in variables if not each.indexes)
        alike = (name for name in scalars if outputs[name].entries == [model.objective])
        if (objective := next(alike, OBJECTIVE)) == OBJECTIVE:
            variables.append(Variable(OBJECTIVE))
    return Flattened(flatzinc, variables, objective, notes)


def _described(source: Source, solver: Solver, option: str) -> Any:
    """Return the JSON in which MiniZinc describes a model when it is given this option."""
    with TemporaryDirectory(prefix="vuelta-") as name:
        words = ["-G", "std", option, *_written(source, Path(name))]
        return json.loads(_minizinc(solver, words, Path(name)))


def _refuse_others(
    model: FlatModel, outputs: dict[str, Output], types: dict[str, Any], default_output: list[str]
) -> None:
    """Refuse a model whose solutions cannot be counted, naming the variable."""
    for name, output in outputs.items():
        # An optional variable is printed as others, which have MiniZinc's own names.
        for meant in [name] if name in types else [*default_output, *types, name]:
            _require_plain(meant, types)
        for entry in output.entries:
            is_free = isinstance(entry, Unknown) and entry.values is None and not entry.is_defined
            if is_free and not model.sense:
                raise InputError(
                    f"the output variable {name} is unbounded: give it a range, as in `var 0..99`"
                )
    if reals := model.real_variables:
        named = [
            name for name in types if types[name]["type"] == "float" and name in reals
        ] or reals
        raise InputError(
            f"the variable {named[0]} is a float, so its solutions cannot be told apart exactly"
        )
    if isinstance(model.objective, Unknown) and model.objective.kind == "float":
        raise InputError("the objective is a float, which is not supported")


def _require_plain(name: str, types: dict[str, Any]) -> None:
    if name not in types or not _is_plain(types[name]):
        raise InputError(
            f"the output variable {name} is {_kind(types.get(name, {}))}: a solution may have only"
            " integers, Booleans, enums and arrays of those"
        )


def _kind(about: dict[str, Any]) -> str:
    if about.get("optional"):
        return "optional"
    return "a set" if about.get("set") else f"of the type {about.get('type', 'unknown')}"


def _is_plain(about: dict[str, Any]) -> bool:
    return about["type"] in ("int", "bool") and not (about.get("set") or about.get("optional"))


def _enums_of(about: dict[str, Any]) -> set[str]:
    return {about.get("enum_type", "int"), *about.get("dims", ())} - {"int"}


def _members(source: Source, solver: Solver, enums: set[str]) -> dict[str, list[str]]:
    """Have MiniZinc name the members of some enums, as it would print them."""
    if not enums:
        return {}
    shown = (
        f"""\"\\nvuelta-enum {at} \" ++ showJSON([show(it) | it in '{name}'])"""
        for at, name in enumerate(sorted(enums))
    )
    tracing = f'constraint trace_stdout({" ++ ".join(shown)} ++ "\\n");\n'
    with TemporaryDirectory(prefix="vuelta-") as name:
        # It comes first, since flattening may stop at a constraint that cannot hold.
        first = source.with_file(OWN_OUTPUT, tracing)._replace(given=[OWN_OUTPUT, *source.given])
        words = ["-G", "std", "-c", "-O-", *_written(first, Path(name)), "--fzn", f"{name}/.fzn"]
        said = _minizinc(solver, words, Path(name))
    found = dict(re.findall(r"^vuelta-enum ([0-9]+) (.*)$", said, re.MULTILINE))
    listed = {name: json.loads(found.get(str(at), "[]")) for at, name in enumerate(sorted(enums))}
    return {name: [each.strip("'") for each in members] for name, members in listed.items()}


def _variable(output: Output, about: dict[str, Any], enums: dict[str, list[str]]) -> Variable:
    indexes: list[list[Any]] = []
    for index_set, kind in zip(output.index_sets, about.get("dims", ()), strict=False):
        members = enums.get(kind)
        indexes.append([members[at - 1] if members else at for at in index_set])
    name = own_name(output.name)
    if about["type"] == "bool":
        return Variable(name, indexes, BOOLEANS, 0)
    return Variable(name, indexes, enums.get(about.get("enum_type", "int"), ()))


def _written(source: Source, folder: Path) -> list[str]:
    """Write a model's files into a folder, and return the words that give them to MiniZinc."""
    for path, content in source.files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return [*(str(folder / each) for each in source.given), *_defining(source.definitions)]


def _defining(definitions: Mapping[str, Any]) -> list[str]:
    return [word for name, value in definitions.items() for word in ("-D", f"{name}={value};")]


def _minizinc(solver: Solver, words: list[str], folder: Path, stream: int = OUTPUT) -> str:
    """Run MiniZinc and return one of its streams, or raise its message without `folder` in it."""
    if not (program := shutil.which("minizinc")):
        raise MissingProgramError(
            "MiniZinc is not installed: on Debian or Ubuntu, `apt install minizinc flatzinc`"
        )
    said = {OUTPUT: bytearray(), ERRORS: bytearray()}
    chunks = running.run([program, "--solver", str(solver.file), *words], None, lambda: False)
    try:
        with closing(chunks):
            for each, data in chunks:
                said[each] += data
    except ProgramError as error:
        message = WARNING.sub("", said[ERRORS].decode(errors="backslashreplace"))
        message = message.replace(f"{folder}/", "").strip() or str(error)
        lines = (each for each in message.splitlines() if each.strip(" ^"))
        raise InputError(
            f"MiniZinc: {' '.join(map(str.strip, lines)):.{LONGEST_MESSAGE}}"
        ) from None
    return said[stream].decode(errors="backslashreplace")
