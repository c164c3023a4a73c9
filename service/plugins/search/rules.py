"""A user's search, set up for one job: what both of its trees call."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

from ..hooks import hooks_of, pick_tables, tables_of, tables_wanted
from ..marks import MARKS, marked_methods
from .backtracking import Backtracking
from .exact_tables import with_exact_arithmetic

REQUIRED = {
    "root": ("options",),
    "moves": ("state",),
    "play": ("state", "move"),
    "is_solution": ("state",),
    "solution": ("state",),
    "is_valid": ("options", "solution"),
}
HOOKS = {
    "undo": ("state", "move"),
    "value": ("state",),
    "bound": ("state",),
    "images": ("options", "solution"),
    "move_label": ("state", "move"),
    "picture": ("options", "solution"),
}
"""The hooks that are known by name. Mark a new one by a decorator, as `solution_property` does: a
new name here would capture users' own methods of that name, even in stored jobs."""
MARKED = dict.fromkeys(MARKS, ("state",))
STEPS = "moves", "play", "is_solution", "undo", "value", "bound", *MARKS
"""The methods that are called at each node, and can be compiled. `kernel.py` has this order. A
marked one goes by its mark."""
Step = Callable[..., Any]


def search_hooks(user: Backtracking) -> list[str]:
    return hooks_of(user, HOOKS, may_have_tables=callable(getattr(user, "tables", None)))


class Rules:
    """An instance of the user's class, with one job's options, root and tables."""

    _latest: ClassVar["WeakKeyDictionary[type, object]"] = WeakKeyDictionary()
    """For each class, the token of the job for which `root` was last called."""

    def __init__(self, definition: type[Backtracking], options: Any) -> None:
        self.user, self.options = definition(), options
        self.name = definition.name
        self.marked = marked_methods(definition)
        self.hooks = [*search_hooks(self.user), *self.marked]
        self.stores_states = definition.solution is Backtracking.solution
        self._token, self._steps = object(), dict[str, Step]()
        self._latest[definition] = self._token
        self.root = self.step("root")(options)
        self.past_solutions = bool(self.user.past_solutions)  # `root` may have set either.
        self.sign = -1 if self.user.minimize is True else 1
        """The factor, 1 or -1, that makes a higher value the better one."""

    def step(self, name: str) -> Step:
        """Return one of the user's methods, with the tables that it asks for filled in."""
        if name not in self._steps:
            method, tables = getattr(self.user, self.member(name)), self.tables_for(name)
            if self.user.compiled and name in STEPS:
                tables = {table: with_exact_arithmetic(each) for table, each in tables.items()}
            self._steps[name] = partial(method, **tables) if tables else method
        return self._steps[name]

    def member(self, name: str) -> str:
        """Return the name in the user's class of a method that may be known by its mark."""
        return self.marked.get(name, name)

    def beats(self, value: Any, other: Any) -> bool:
        """Tell whether a value is the better. Multiplying by the sign could wrap a NumPy
        integer."""
        return bool(value > other if self.sign > 0 else value < other)

    def prunes(self, bound: Any, floor: Any) -> bool:
        return bound is not None and bool(bound <= floor if self.sign > 0 else bound >= floor)

    def on_solution(self, name: str) -> Step:
        return partial(self.step(name), self.options)

    def hook(self, name: str) -> Step | None:
        return self.step(name) if name in self.hooks else None

    def tables_for(self, name: str) -> dict[str, Any]:
        """Return the tables that one of the user's methods asks for, by name."""
        documented = (REQUIRED | HOOKS | MARKED).get(name, ("options", "solution"))
        wanted = tables_wanted(self.user, self.member(name), documented)
        return pick_tables(self.member(name), wanted, self._tables)

    def take_turn(self) -> None:
        """Call `root` again if another job has called it since. This must precede any step.

        `root` may keep the options in a global, which that job has overwritten. It is called on a
        spare instance, as it may add to what it keeps in `self`.
        """
        definition = type(self.user)
        if self._latest.get(definition) is not self._token:
            self._latest[definition] = self._token
            definition().root(self.options, **self.tables_for("root"))

    @cached_property
    def _tables(self) -> dict[str, Any]:
        return tables_of(self.user, "options", self.options) if hasattr(self.user, "tables") else {}
