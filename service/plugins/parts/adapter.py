"""A user's `SplitCommand`, as the engine sees it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from numbers import Integral
from typing import Any

from ...contract.problem import Params, ParsedInput
from ...contract.tree import Find, Solution
from ...errors import InputError
from ..hooks import hooks_of, misfits, require_methods
from ..outside import words
from ..solution_hooks import SolutionHooks
from .counts import reader_for
from .definition import SplitCommand
from .program import Program
from .tree import PartsTree

METHODS = {"parts": ("options",), "argv": ("options", "part", "parts")}
HOOKS = {
    "solution": ("options", "line"),
    "is_valid": ("options", "solution"),
    "picture": ("options", "solution"),
}
MOST_PARTS = 100_000
"""Each part is stored with its job, and has a row of results."""


class PluginParts(SolutionHooks):
    strategies = "fast", "resplit"

    def __init__(self, definition: type[SplitCommand]) -> None:
        super().__init__(definition)
        self.user = definition()
        self.trees = f"parts-{definition.version}", f"resplit-parts-{definition.version}"
        self.hooks = hooks_of(self.user, HOOKS)
        self.misfits = misfits(self.user, HOOKS, self.hooks)
        if "solution" not in {*self.hooks, *self.misfits}:
            self.finds = ("count",)

    def read(self, options: Any) -> ParsedInput:
        notes = self.user.review(options) if isinstance(self.user, Program) else []
        return ParsedInput(options.model_dump(mode="json"), notes=notes)

    def review_definition(self, params: Params, find: str) -> None:
        super().review_definition(params, find)
        user, options = self.user, self.options.model_validate(params)
        require_methods(user, METHODS)
        if callable(user.timeout):
            require_methods(user, {"timeout": ("options",)})
        if callable(user.count):
            require_methods(user, {"count": ("options", "lines")})
        elif user.count != "solutions":
            reader_for(user.count)
        elif "solution" not in self.hooks:
            raise InputError('count = "solutions" needs a method `solution(self, options, line)`')
        parts, first_with = self._parts(options), dict[str, int]()
        for number, part in enumerate(parts):
            command = repr(words.checked(user.argv(options, part, len(parts))))
            if (earlier := first_with.setdefault(command, number)) != number:
                raise InputError(
                    f"parts {earlier} and {number} have the same command, so what it counts would"
                    f" be counted twice: {command:.200}"
                )
        last = str(len(parts) - 1)
        for word in words.naming_files(user.argv(options, parts[-1], len(parts))):
            part, _, divisor = word.partition("/")
            is_share = isinstance(parts, range) and part == last and divisor.isdecimal()
            if is_share and divisor != str(len(parts)):
                raise InputError(
                    f"the last of {len(parts)} parts is run as {word}, so they are not the whole:"
                    " divide by `parts`"
                )

    def choose(self, params: Params, find: Find, strategy: str) -> str:
        if strategy == "fast":
            return self.trees[0]
        options = self.options.model_validate(params)
        parts, argv = self._parts(options), partial(self.user.argv, options)
        more = len(parts) + 1
        if not isinstance(parts, range) or argv(0, more) in (argv(0, more - 1), argv(1, more)):
            raise InputError("the command does not take the number of parts, so it has no resplit")
        return self.trees[1]

    def tree(self, name: str, params: Params, instance: str | None, find: Find) -> PartsTree:
        options = self.options.model_validate(params)
        parts = self._parts(options)
        if name == self.trees[1]:  # With no common factor, no part is as it was.
            parts = range(len(parts) + 1)
        return PartsTree(self.user, options, parts, find)

    def commands(self, params: Params, most: int) -> Iterator[list[str]]:
        """Yield the words of the first few parts, in which to look for programs to carry."""
        options = self.options.model_validate(params)
        parts = self._parts(options)
        for part in parts[:most]:
            yield words.naming_files(self.user.argv(options, part, len(parts)))

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        if "is_valid" not in self.hooks:
            raise NotImplementedError
        return None if self.on_solution(params, "is_valid")(solution) else "the problem rejects it"

    def on_solution(self, params: Params, name: str) -> Callable[[Solution], Any]:
        return partial(getattr(self.user, name), self.options.model_validate(params))

    def _parts(self, options: Any) -> Sequence[Any]:
        given: Any = self.user.parts(options)
        is_number = isinstance(given, Integral) and not isinstance(given, bool)
        if not (is_number or isinstance(given, Iterable)) or isinstance(given, str | set | dict):
            raise InputError(f"`parts` must give a number or a list of texts, not {given!r:.60}")
        parts = range(min(int(given), MOST_PARTS + 1)) if is_number else list(given)
        if not 0 < len(parts) <= MOST_PARTS:
            raise InputError(f"a job has from 1 to {MOST_PARTS:,} parts, which is the limit")
        return parts
