"""A flattened model: its output variables, and its text for one subtree.

MiniZinc writes one item on each line, with every expression already evaluated.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...errors import InputError

NAME = r"[A-Za-z_]\w*|'[^'\n]*'"
SCALAR = re.compile(rf"^var (.+?): *({NAME})(.*?)(?: = (.+))?;$", re.MULTILINE)
PARAMETER = re.compile(rf"^int: *({NAME}) = (-?[0-9]+);$", re.MULTILINE)
ARRAY = re.compile(rf"^array \[.*?\] of (.+?): *({NAME})(.*?) = \[(.*)\];$", re.MULTILINE)
SOLVE = re.compile(r"^solve\b(.*?)(satisfy|minimize|maximize) *(\S*?) *;\s*\Z", re.MULTILINE)
RANGE = re.compile(r"(-?[0-9]+)\.\.(-?[0-9]+)")
INDEX_SETS = re.compile(r"output_array\(\[(.*?)\]\)")
INTEGER = re.compile(r"-?[0-9]+")
FEWEST_VALUES_FIRST = {"first_fail", "most_constrained", "dom_w_deg"}
BOOLEANS = {"false": 0, "true": 1}
IMPOSSIBLE = "constraint bool_eq(false,true);\n"
"""What MiniZinc writes, with no variable, when flattening shows that there is no solution."""


class Unknown(NamedTuple):
    """One variable of the flattened model."""

    name: str
    kind: str
    """Its type as it is declared, such as `bool`, `1..9` or `{1,3}`."""
    is_defined: bool
    """Whether it is a function of other variables."""

    @property
    def values(self) -> Sequence[int] | None:
        """Its values, ascending, unless it has no bounds or is no integer."""
        if self.kind == "bool":
            return range(2)
        if found := RANGE.fullmatch(self.kind):
            return range(int(found[1]), int(found[2]) + 1)
        if re.fullmatch(r"\{[-0-9, ]*\}", self.kind):
            return sorted(map(int, INTEGER.findall(self.kind)))
        return None


class Output(NamedTuple):
    """A variable or an array that the solver prints."""

    name: str
    index_sets: list[range]
    entries: list[Unknown | int]


class Bounds(NamedTuple):
    unknown: Unknown
    low: int
    high: int

    def constraints(self) -> str:
        name = self.unknown.name
        if self.unknown.kind == "bool":
            is_fixed = self.low == self.high
            return f"constraint bool_eq({name},{list(BOOLEANS)[self.low]});\n" * is_fixed
        if self.low == self.high:
            return f"constraint int_eq({name},{self.low});\n"
        return f"constraint int_le({self.low},{name});\nconstraint int_le({name},{self.high});\n"


class FlatModel:
    def __init__(self, text: str) -> None:
        if not (solve := SOLVE.search(text, text.rfind("\nsolve") + 1)):
            raise InputError("MiniZinc has written FlatZinc with no solve item")
        self._items = text[: solve.start()]
        # Restarts print solutions again, and a search of neighbourhoods is never complete.
        searches = [
            each.strip() for each in solve[1].split("::") if re.match(r" *\w+_search\(", each)
        ]
        self._search = "".join(f" :: {each}" for each in searches)
        self.sense = {"satisfy": 0, "minimize": -1, "maximize": 1}[solve[2]]
        declarations = self._items[: max(0, self._items.find("\nconstraint ")) or None]
        self._unknowns: dict[str, Unknown | int] = {
            name: int(value) for name, value in PARAMETER.findall(declarations)
        }
        self._arrays: dict[str, str] = {}
        self.outputs: dict[str, Output] = {}
        for kind, name, annotations, value in SCALAR.findall(declarations):
            own = Unknown(name, kind, "is_defined_var" in annotations)
            self._unknowns[name] = self._entry(value, own) if value else own
            if re.search(r"::\s*output_var\b", annotations):
                self.outputs[name] = Output(name, [], [self._unknowns[name]])
        for kind, name, annotations, entries in ARRAY.findall(declarations):
            self._arrays[name] = entries
            if found := INDEX_SETS.search(annotations):
                sets = [range(int(low), int(high) + 1) for low, high in RANGE.findall(found[1])]
                other = Unknown(name, kind.removeprefix("var "), is_defined=False)
                listed = [self._entry(each.strip(), other) for each in entries.split(",") if each]
                self.outputs[name] = Output(name, sets or [range(0)], listed)
        self.objective = (
            self._entry(solve[3], Unknown(solve[3], "float", False)) if self.sense else None
        )

    @property
    def real_variables(self) -> list[str]:
        kinds = ((name, it.kind) for name, it in self._unknowns.items() if isinstance(it, Unknown))
        return [name for name, kind in kinds if re.search(r"float|[0-9]\.[0-9]", kind)]

    def searched(self) -> list[str]:
        """List the variables of the search annotation, in the order that it would begin with."""
        names: list[str] = []
        for search in self._search.split("_search("):
            words = re.findall(NAME, search)
            named = (it for word in words for it in re.findall(NAME, self._arrays.get(word, word)))
            unknowns = [it for it in map(self._unknowns.get, named) if isinstance(it, Unknown)]
            if not FEWEST_VALUES_FIRST.isdisjoint(words):
                unknowns.sort(key=lambda each: len(each.values or ()))
            names += [each.name for each in unknowns]
        return names

    def showing(self, unknown: Unknown) -> None:
        """Have the solver print a variable, if it does not yet."""
        if unknown.name not in self.outputs:
            declared = re.compile(rf"^var .+?: *{re.escape(unknown.name)}(?!\w)", re.MULTILINE)
            self._items = declared.sub(r"\g<0>:: output_var", self._items, 1)
            self.outputs[unknown.name] = Output(unknown.name, [], [unknown])

    def narrowed(self, bounds: Iterable[Bounds], *, optimize: bool = False, more: str = "") -> str:
        """Return the FlatZinc with these further bounds, and `more` constraints."""
        goal = "satisfy"
        if optimize and isinstance(self.objective, Unknown):
            goal = f"{'maximize' if self.sense > 0 else 'minimize'} {self.objective.name}"
        further = "".join(each.constraints() for each in bounds)
        return f"{self._items}{further}{more}solve{self._search} {goal};\n"

    def searching_only(self, name: str, more: str) -> str:
        """Return the FlatZinc with `more` constraints, for listing the values of one variable."""
        search = f"int_search([{name}],input_order,indomain_min,complete)"
        return f"{self._items}{more}solve :: {search} satisfy;\n"

    def _entry(self, word: str, otherwise: Unknown) -> Unknown | int:
        """Read a variable's name or a constant. Anything else is a float or a set."""
        if INTEGER.fullmatch(word):
            return int(word)
        return BOOLEANS.get(word, self._unknowns.get(word, otherwise))
