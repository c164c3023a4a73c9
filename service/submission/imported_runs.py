"""Planning a finished job from a table of runs that were made elsewhere."""

import json
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

from ..catalogue.registry import BUILT_IN
from ..contract.fitness import LARGEST_EXACT, require_usable
from ..contract.problem import LONGEST_METRIC, MOST_METRICS, Instance
from ..errors import InputError
from ..inputs.files import read_text
from ..inputs.named_columns import Column, Table, key_of
from ..inputs.texts import storable
from ..jobs.planning.plans import MOST_CONFIGURATIONS, Plan
from ..jobs.records import RunRow
from ..jobs.spec import IMPORTED, KindName, Spec

MOST_MEGABYTES = 100
LONGEST_NAME = 100
OWN_COLUMNS = "seed", "fitness", "evaluations"
UNKNOWN = {"", "na", "n/a", "#n/a", "nan", "<na>"}
"""What programs write in a cell whose value is unknown."""
NO_NUMBER = {*UNKNOWN, "none", "null", "-", "–", "—"}
BOOLEANS = {"true": True, "false": False}


def plan_import(
    path: str, problem: str, settings: Sequence[str], *, minimize: bool
) -> tuple[Plan, list[RunRow]]:
    """Read a table into a job's plan and its runs. Each setting is `COLUMN` or `COLUMN=NAME`."""
    if not (0 < len(problem.strip()) <= LONGEST_NAME and problem.isprintable()):
        raise InputError(f"--as takes a name of 1 to {LONGEST_NAME} printable characters")
    if problem in BUILT_IN:
        raise InputError(
            f"{problem} is built in: give these runs a name of their own, for the tables"
        )
    names, text = _setting_names(settings), read_text(path, MOST_MEGABYTES)
    try:
        table = Table(text, {*OWN_COLUMNS, "best_fitness", *names})
        if "fitness" not in table.columns and "best_fitness" in table.columns:
            table.columns["fitness"] = table.columns.pop("best_fitness")
        reader = _Reader(table, names, minimize=minimize)
        runs = reader.runs()
    except InputError as error:
        parting = "," if str(error).startswith("line ") else ":"
        raise InputError(f"{path}{parting} {error}") from None
    params = {"file": path, "settings": list(settings), "minimize": minimize}
    spec = Spec(
        problem=problem,
        kind=KindName.SEEDS,
        params=params | {"has_evaluations": "evaluations" in table.columns.keys() - names},
        tree=IMPORTED,
        branches=len(runs),
        notes=table.notes(),
        minimize=minimize,
        has_checker=False,
        instance_settings=[],
    )
    return Plan(spec, list(map(Instance, reader.configs)), processes=1), runs


def _setting_names(settings: Sequence[str]) -> dict[str, str]:
    """Return the name of each setting, by the key of its column."""
    names = {}
    for column, _, name in (each.partition("=") for each in settings):
        if key_of(column) in ("seed", "fitness"):
            raise InputError(f"the {column} cannot be a setting")
        names[key_of(column)] = key_of(name or column)
    if len(set(names.values())) < len(names):
        raise InputError("two settings have the same name")
    return names


class _Reader:
    """The meaning of a table's columns. Each method gives a value for each row, or refuses one."""

    def __init__(self, table: Table, settings: dict[str, str], *, minimize: bool) -> None:
        self._table, self._settings, self._minimize = table, settings, minimize
        if lacking := [key for key in ("fitness", *settings) if key not in table.columns]:
            names = ", ".join(each.name for each in table.columns.values())
            raise InputError(
                f"it has no column called {lacking[0]}: its header seems to be {names:.200}"
            )
        self._figures = {key: each for key, each in table.columns.items() if key not in settings}
        self._metrics = [each for key, each in self._figures.items() if key not in OWN_COLUMNS]
        if len(self._metrics) > MOST_METRICS:
            raise InputError(f"{len(self._metrics):,} metrics are over the limit of {MOST_METRICS}")
        self.configs: dict[str, int] = {}
        """The number of each configuration, by its JSON."""

    def runs(self) -> list[RunRow]:
        keys = list(zip(self._config_numbers(), self._whole("seed"), strict=False))
        self._refuse_repeats(keys)
        names = [str(storable(each.name)) for each in self._metrics]
        metrics = zip(*map(self._metric, self._metrics), strict=True) if names else repeat(())
        rows = zip(keys, self._fitness(), self._whole("evaluations"), metrics, strict=False)
        return [
            RunRow(
                *key,
                solved=False,
                false_optimum=False,
                best_fitness=float(fitness),
                generations=0,
                evaluations=evaluations,
                cpu_seconds=0.0,
                best=[],
                history=[],
                checked=False,
                exact_fitness=fitness
                if type(fitness) is int and abs(fitness) >= LARGEST_EXACT
                else None,
                metrics=dict(zip(names, values, strict=True)) or None,
            )
            for key, fitness, evaluations, values in rows
        ]

    def _config_numbers(self) -> list[int]:
        columns = [self._setting(self._table.columns[key]) for key in self._settings]
        rows = list(zip(*columns, strict=True)) or [()] * len(self._table.lines)
        by_values = {}
        for values in dict.fromkeys(rows):
            config = json.dumps(dict(zip(self._settings.values(), values, strict=True)))
            by_values[values] = self.configs.setdefault(config, len(self.configs) + 1)
        if len(self.configs) > MOST_CONFIGURATIONS:
            raise InputError(f"it is over the limit of {MOST_CONFIGURATIONS:,} configurations")
        return list(map(by_values.__getitem__, rows))

    def _refuse_repeats(self, keys: list[tuple[int, int]]) -> None:
        firsts, lines = dict[tuple[int, int], int](), self._table.lines
        for at, key in enumerate(keys):
            if (first := firsts.setdefault(key, at)) == at:
                continue
            fault = f"repeats the seed {key[1]} of line {lines[first]}"
            if "seed" not in self._figures:
                fault = f"has the settings of line {lines[first]}, and no column is called seed"
            others = [each.name for each in self._metrics if each.cells[at] != each.cells[first]]
            if others:
                fault += f". If {' or '.join(others[:3])} tells them apart, name it with --setting"
            raise InputError(f"line {lines[at]} {fault}")

    def _setting(self, column: Column) -> list[Any]:
        if "" in column.cells:  # In a spreadsheet it may mean "as above", and in pandas "none".
            raise self._table.refusal(column, "", "is empty: give every row its value")
        numbers, values, spellings = self._numbers(column), dict[str, Any](), dict[str, str]()
        for cell in dict.fromkeys(column.cells):
            is_label = cell[0] == "0" and cell[1:2].isdigit()  # As the name of a file, 007, is.
            is_number = cell in numbers and abs(numbers[cell]) != float("inf") and not is_label
            values[cell] = numbers[cell] if is_number else BOOLEANS.get(cell.lower(), cell)
            if (other := spellings.setdefault(repr(values[cell]), cell)).lower() != cell.lower():
                cause = f"may or may not be the same as {other!r}: write each value in one way"
                raise self._table.refusal(column, cell, cause)
        return list(map(values.__getitem__, column.cells))

    def _fitness(self) -> list[float]:
        column = self._figures["fitness"]
        numbers = self._all_numbers(column)
        for cell, fitness in numbers.items():
            if abs(fitness) == float("inf"):
                line = self._table.lines[column.cells.index(cell)]
                require_usable(fitness, f"line {line} has", minimize=self._minimize)
        return list(map(numbers.__getitem__, column.cells))

    def _whole(self, key: str) -> Iterator[int]:
        """Read the seeds or the evaluations, which are 0 if the table has none."""
        if not (column := self._figures.get(key)):
            return repeat(0)
        numbers: dict[str, Any] = self._all_numbers(column)
        for cell, number in numbers.items():
            if not (type(number) is int and 0 <= number < 2**63):
                raise self._table.refusal(column, cell, "is no whole number from 0 to 2^63 - 1")
        return map(numbers.__getitem__, column.cells)

    def _metric(self, column: Column) -> list[Any]:
        """Read a column of numbers, or else of texts. As in a trial, infinity is unknown."""
        numbers, cells = self._numbers(column), dict.fromkeys(column.cells)
        texts = [each for each in cells if each not in numbers and each.lower() not in NO_NUMBER]
        values: dict[str, Any] = {
            cell: it for cell, it in numbers.items() if abs(it) != float("inf")
        }
        if (numbers or texts) and all(each.lower() in BOOLEANS for each in texts):
            values |= {each: int(BOOLEANS[each.lower()]) for each in texts}
        elif numbers:
            line = self._table.lines[column.cells.index(next(iter(numbers)))]
            cause = f"is text, where line {line} has a number, so the column reads two ways"
            raise self._table.refusal(column, texts[0], cause)
        else:
            values = {
                cell: storable(cell[:LONGEST_METRIC])
                for cell in cells
                if cell.lower() not in UNKNOWN
            }
        return list(map(values.get, column.cells))

    def _all_numbers(self, column: Column) -> dict[str, float]:
        numbers = self._numbers(column)
        if (cell := next((each for each in column.cells if each not in numbers), None)) is not None:
            raise self._table.refusal(column, cell, "is not a number" if cell else "is empty")
        return numbers

    def _numbers(self, column: Column) -> dict[str, float]:
        # A setting such as 0.5 may have been typed as text, so only figures settle a decimal mark.
        are_whole = key_of(column.name) in ("seed", "evaluations")
        return self._table.numbers(column, self._figures.values(), are_whole=are_whole)
