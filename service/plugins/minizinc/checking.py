"""Having MiniZinc judge stored solutions, from the model's source and not from the job's FlatZinc.

A call for each would take a sixth of a second. So the model gains a table of many, and a variable
that picks the row which its own variables must equal. The rows that it can pick are solutions.
"""

import re
from collections.abc import Sequence

from ...contract.tree import Solution
from ...contract.variables import NamedVariables
from .flattening import OBJECTIVE, Flattened, to_flatzinc
from .flatzinc import FlatModel, Unknown
from .solvers import Solver
from .source import Source

ROW = "vuelta_row"
PICKED = re.compile(rf"^{ROW} = ([0-9]+);".encode(), re.MULTILINE)
MOST_ENTRIES = 50_000
"""The most entries in one table."""
REJECTED = "MiniZinc rejects it"


def faults(
    source: Source, flat: Flattened, solver: Solver, solutions: Sequence[Solution]
) -> list[str | None]:
    size = sum(each.size for each in flat.variables)
    found: list[str | None] = ["it has not the form of a solution"] * len(solutions)
    fitting = [at for at, it in enumerate(solutions) if [*map(type, it)] == [int] * size]
    step = max(1, MOST_ENTRIES // max(1, size))
    for some in (fitting[at : at + step] for at in range(0, len(fitting), step)):
        accepted = _accepted(source, flat, solver, [solutions[at] for at in some])
        for row, at in enumerate(some):
            found[at] = None if row in accepted else REJECTED
    return found


def _accepted(source: Source, flat: Flattened, solver: Solver, rows: list[Solution]) -> set[int]:
    """Return the numbers, from 0, of the rows that are solutions."""
    # Each row is there twice. Left with a single one, MiniZinc would fix the variable and hide it.
    columns, names = list(zip(*rows, *rows, strict=True)), NamedVariables(flat.variables)
    lines = [f"var 1..{2 * len(rows)}: {ROW};", f"output [show({ROW})];"]
    for variable in flat.variables:
        for at, column in enumerate(columns[names.places[variable.name]], 1):
            entry = (
                f"array1d('{variable.name}')[{at}]" if variable.indexes else f"'{variable.name}'"
            )
            if variable.name != OBJECTIVE:
                lines.append(f"constraint {entry} = {list(column)}[{ROW}];")
    model = FlatModel(
        to_flatzinc(source.with_file("vuelta-check.mzn", "\n".join(lines)), solver)[0]
    )
    if ROW not in model.outputs:  # Flattening has ruled them all out.
        return set()
    more = f"constraint int_le({ROW},{len(rows)});\n"
    if flat.objective == OBJECTIVE:
        values, objective = columns[-1], model.objective
        name = objective.name if isinstance(objective, Unknown) else objective
        more += f"constraint array_int_element({ROW},{list(values)},{name});\n"
    text = model.searching_only(ROW, more)
    answer = solver.solve(text, find_all=True, seconds=None, gives_up=lambda: False)
    return {int(row) - 1 for row in PICKED.findall(b"".join(answer.solutions))}
