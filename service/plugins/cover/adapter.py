"""A user's `ExactCover`, as the engine sees it."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from ...algorithms.exact_cover.dlx_file import DlxFile
from ...algorithms.exact_cover.reader import LineError
from ...algorithms.exact_cover.search import CoverSearch
from ...algorithms.exact_cover.trees.tree import CoverTree
from ...contract.input_file import FileContent
from ...contract.problem import Params, ParsedInput
from ...contract.tree import Find, Path, Request, Solution, SubtreeResult, Tree
from ...errors import InputError
from ..hooks import hooks_of, misfits, require_methods
from ..solution_hooks import SOLUTION_HOOKS, SolutionHooks
from ..symmetry import SOLUTIONS_FOR_IMAGES, Symmetry
from .definition import ExactCover
from .dlx_text import CoverText

METHODS = dict.fromkeys(["items", "secondary_items", "cover_options"], ("options",))
JOBS_KEPT = 4
"""How many jobs can take turns in a process without their options being made again."""


class PluginCover(SolutionHooks, CoverSearch):
    def __init__(self, definition: type[ExactCover]) -> None:
        super().__init__(definition)
        user = definition()
        self.hooks = hooks_of(user, SOLUTION_HOOKS)
        self.misfits = misfits(user, SOLUTION_HOOKS, self.hooks)
        self._definition = definition
        self._set_up = lru_cache(JOBS_KEPT)(partial(_SetUp, definition))

    def read(self, options: Any) -> ParsedInput:
        require_methods(self._definition(), METHODS)
        self._set_up.cache_clear()  # It may read something that has changed.
        params = options.model_dump(mode="json")
        dlx = self.dlx(params)
        try:
            dropped = dlx.dropped()
        except LineError as error:
            where = f"the option {dlx.lines.option(error.number):.200}" if error.number else "items"
            raise InputError(f"in {where}: {error}") from None
        notes = [dlx.summary()]
        if dropped:
            notes.append(f"Options left out, having no primary item: {len(dropped):,}.")
        return ParsedInput(params, notes=notes)

    def option_file(self, params: Params) -> FileContent:
        return self._of(params).text.content

    def tree(self, name: str, params: Params, instance: str | None, find: Find) -> Tree:
        counts_classes = "images" in self.hooks and find != "first"
        symmetry = self.symmetry(params) if counts_classes else None
        return _PluginTree(self.option_file(params), name, symmetry)

    def on_solution(self, params: Params, name: str) -> Callable[[Solution], Any]:
        set_up = self._of(params)
        method, text = partial(getattr(set_up.user, name), set_up.options), set_up.text
        if name == "images":
            return lambda solution: map(text.numbers_of, method(text.options_of(solution)))
        return lambda solution: method(text.options_of(solution))

    def _of(self, params: Params) -> "_SetUp":
        return self._set_up(json.dumps(params))


class _SetUp:
    """An instance of the user's class, with one job's options and its `.dlx` text."""

    def __init__(self, definition: type[ExactCover], params: str) -> None:
        self.user = definition()
        self.options = definition.options.model_validate(json.loads(params))
        self.text = CoverText(self.user, self.options)


class _PluginTree(CoverTree):
    def __init__(self, content: FileContent, name: str, symmetry: Symmetry | None) -> None:
        super().__init__(DlxFile.of(content), name)
        self._content, self._symmetry = content, symmetry
        self.group = 1 if symmetry else None

    def meaning(self, path: Path) -> object:
        return self._content.hash

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        if not (self.group and self._symmetry):
            return super().explore(path, request)
        result = super().explore(path, replace(request, room=request.room or SOLUTIONS_FOR_IMAGES))
        solutions = [each for block in result.solutions for each in block.tolist()]
        result.symmetric, result.missing_images = self._symmetry.tally(solutions)
        return result if request.room else replace(result, solutions=[])
