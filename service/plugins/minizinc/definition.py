"""`minizinc`: its options, and how a job stores its model."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import PurePath
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import Field, field_validator

from ...contract.problem import SEVERAL, Options, Params, ParsedInput, Search
from ...contract.tree import Find, Solution
from ...contract.variables import NamedVariables, Variable
from ...errors import InputError
from ...inputs import ranges
from ...option_names import DEFINITIONS
from ..code.bundled import OURS
from . import checking, solvers
from .flattening import Flattened, flatten
from .flatzinc import FlatModel
from .source import Source, read_source
from .tree import ModelTree

FLATZINC, DESCRIPTION = f"{OURS}model.fzn", f"{OURS}model.json"
IN_ORDER, REVERSED, BY_OTHER_SOLVER = "model-1", "model-reversed-1", "model-1-by-"
"""The names of the trees. The last is followed by a solver's id."""
PAIR = re.compile(r"\s*([A-Za-z]\w*)\s*=\s*(.+?)[\s;]*", re.DOTALL)
NAMES = re.compile(r"[A-Za-z]\w*(\s*,\s*[A-Za-z]\w*)+")
"""A list of Booleans or of an enum's members, which is no single value in MiniZinc's language."""
MOST_JOBS = 1_000


class ModelOptions(Options):
    model: str
    data: Annotated[list[str] | None, SEVERAL] = None
    D: dict[str, int | str] | None = Field(
        default=None, description="A parameter, as n=8. With n=8-12 there is a job for each."
    )
    solver: str = Field(default="gecode", description="The id of a registered FlatZinc solver.")

    @field_validator("data", mode="before")
    @classmethod
    def _as_paths(cls, given: Any) -> list[str] | None:
        paths = given if isinstance(given, list | tuple) else [given]
        return [str(each) for each in paths if each] or None

    @field_validator("D", mode="before")
    @classmethod
    def _as_pairs(cls, given: Any) -> dict[str, Any] | None:
        pairs = _pairs(given)
        if ranged := next((name for name, value in pairs.items() if _is_ranged(value)), None):
            raise InputError(
                f"{ranged} takes one value here. Only `run` and `submit`, or `sweep` in Python,"
                " take a range"
            )
        return pairs or None


class _Model(NamedTuple):
    source: Source
    flat: Flattened


class MiniZinc(Search):
    """Count, list or optimise the solutions of a MiniZinc model.

    A solution is a distinct value of the model's output variables. It needs MiniZinc here, and a
    FlatZinc solver on each worker: on Debian, the packages minizinc and flatzinc.

    vuelta run minizinc queens.mzn -D n=8-12
    vuelta run minizinc rota.mzn week.dzn --find all
    """

    name = "minizinc"
    options = ModelOptions
    arguments = "model", "data"
    finds = "count", "all", "first", "best"
    strategies = "fast", "other-solver", "reversed"
    trees = IN_ORDER, REVERSED
    same_kernel = ((IN_ORDER, REVERSED),)
    stored_files: ClassVar[Mapping[str, bytes]] = {}
    """The files of the job's stored code. A new job has none yet."""

    def __init__(self) -> None:
        self._read: dict[str, _Model] = {}
        """The models that this process has flattened or loaded, by their parameters."""

    def sweep(self, option: str, given: Any) -> Sequence[Any] | None:
        pairs = _pairs(given) if option == DEFINITIONS else {}
        if not any(map(_is_ranged, pairs.values())):
            return None
        values = [_values(each) for each in pairs.values()]
        if math.prod(map(len, values)) > MOST_JOBS:
            raise InputError(f"a sweep is over the limit of {MOST_JOBS:,} jobs")
        return [dict(zip(pairs, each, strict=True)) for each in product(*values)]

    def read(self, options: ModelOptions) -> ParsedInput:
        params = options.model_dump(mode="json")
        if DESCRIPTION not in self.stored_files:
            _require_suffixes(options)
            solver = solvers.find(options.solver)
            params["solver"] = solver.id
            paths = [options.model, *(options.data or ())]
            source = read_source(paths, options.D or {})
            self._read[json.dumps(params)] = _Model(source, flatten(source, solver))
        flat = self._model(params).flat
        return ParsedInput(params, notes=flat.notes, find="best" if flat.objective else None)

    def review_definition(self, params: Params, find: str) -> None:
        optimizes = self._model(params).flat.objective
        if find == "best" and not optimizes:
            raise InputError("--find best needs a model with `solve minimize` or `solve maximize`")
        if optimizes and find not in ("best", "first"):
            raise InputError(
                "this model has an objective, so it takes --find best or first: to count or list"
                " its solutions, write `solve satisfy`"
            )

    def files_to_store(self, params: Params) -> tuple[dict[str, bytes], dict[str, bytes]]:
        source, flat = self._read.pop(json.dumps(params))
        if ours := next((path for path in source.files if path.startswith(OURS)), None):
            raise InputError(
                f"{ours} has a name of the kind that Vuelta's own files have: rename it"
            )
        description = flat._asdict() | {"flatzinc": None, "given": source.given}
        return source.files, {
            FLATZINC: flat.flatzinc.encode(),
            DESCRIPTION: json.dumps(description).encode(),
        }

    def variables(self, params: Params) -> list[Variable]:
        return self._model(params).flat.variables

    def choose(self, params: Params, find: Find, strategy: str) -> str:
        if strategy != "other-solver":
            return REVERSED if strategy == "reversed" else IN_ORDER
        for solver in solvers.registered():
            if solver.id != params["solver"]:
                return BY_OTHER_SOLVER + solver.id
        raise InputError(f"no solver but {params['solver']} is registered here")

    def tree(self, name: str, params: Params, instance: str | None, find: Find) -> ModelTree:
        source, flat = self._model(params)
        if name in self.trees:
            return ModelTree(flat, params["solver"], find, reverse=name == REVERSED)
        # Each solver has global constraints of its own, so the model is flattened for it afresh.
        solver = solvers.find(name.removeprefix(BY_OTHER_SOLVER))
        again = flatten(source, solver)
        if json.dumps(again.variables) != json.dumps(flat.variables):
            raise InputError(f"for {solver.id}, the model has other output variables")
        return ModelTree(again, solver.id, find, reverse=False)

    def describe(
        self, params: Params, instance: str | None, best: Solution | None, bound: int | None
    ) -> dict[str, Any]:
        flat = self._model(params).flat
        value = best and NamedVariables(flat.variables).by_name(best)[str(flat.objective)]
        return {"value": value, "bound": bound and bound * FlatModel(flat.flatzinc).sense}

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        return self.check_many(params, [solution])[0]

    def check_many(self, params: Params, solutions: Sequence[Solution]) -> list[str | None]:
        return checking.faults(*self._model(params), solvers.find(params["solver"]), solutions)

    def _model(self, params: Params) -> _Model:
        if (key := json.dumps(params)) not in self._read:
            files, about = self.stored_files, json.loads(self.stored_files[DESCRIPTION])
            users = {path: each for path, each in files.items() if not path.startswith(OURS)}
            source = Source(users, about.pop("given"), params[DEFINITIONS] or {})
            about["variables"] = [Variable(*each) for each in about["variables"]]
            self._read[key] = _Model(
                source, Flattened(**about | {"flatzinc": files[FLATZINC].decode()})
            )
        return self._read[key]


def _require_suffixes(options: ModelOptions) -> None:
    if PurePath(options.model).suffix != ".mzn":
        raise InputError(f"the model comes first, and its name ends in .mzn: not {options.model}")
    for path in options.data or ():
        if PurePath(path).suffix not in (".dzn", ".json", ".mzn"):
            advice = f": for a parameter, write -D {path}" if "=" in path else ""
            raise InputError(f"{path} is no .dzn, .json or .mzn file{advice}")


def _pairs(given: Any) -> dict[str, Any]:
    """Read definitions from a mapping, or from texts such as `n=8` and `n=8;m=3`."""
    if isinstance(given, Mapping):
        return {name: _as_typed(name, value) for name, value in given.items()}
    pairs: dict[str, Any] = {}
    for text in [given] if isinstance(given, str) else given or ():
        for part in filter(str.strip, [text] if '"' in text else text.split(";")):
            if not (found := PAIR.fullmatch(part)):
                raise InputError(f"-D takes a name and a value, as n=8, not {part!r:.60}")
            if found[1] in pairs:
                raise InputError(
                    f"-D gives {found[1]} twice: a list with commas makes a job for each"
                )
            pairs[found[1]] = _as_typed(found[1], found[2])
    return pairs


def _as_typed(name: str, value: Any) -> Any:
    """Return a value as an integer, a range, or a text in MiniZinc's language."""
    if isinstance(value, str):
        return int(value) if re.fullmatch("-?[0-9]{1,18}", value) else value
    if type(value) is int or isinstance(value, range):
        return value
    try:
        return _as_typed(name, json.dumps(value, default=lambda each: each.tolist()))
    except AttributeError:
        raise InputError(f"give the value of {name} as a number, a list or a text") from None


def _is_ranged(value: Any) -> bool:
    """Tell whether a value makes a job for each of its parts. `1..5` does not, as it is a set."""
    if not isinstance(value, str) or ".." in value:
        return isinstance(value, range)
    numbers = (ranges.ONE_OR_RANGE.fullmatch(part.strip()) for part in value.split(","))
    return all(numbers) or bool(NAMES.fullmatch(value))


def _values(value: Any) -> Sequence[Any]:
    if not _is_ranged(value):
        return [value]
    if isinstance(value, str) and NAMES.fullmatch(value):
        return list(dict.fromkeys(ranges.parts_of(value)))
    parts = [value] if isinstance(value, range) else map(ranges.numbers_in, ranges.parts_of(value))
    return list(dict.fromkeys(each for part in parts for each in (part or ())[: MOST_JOBS + 1]))
