"""A handle on a problem, by which a function is applied to it in whichever process has it.

Each such function takes a `Found` first. For a plug-in it runs in the plug-in's process, so it must
stand at the top level of a module, and take and give only what can be pickled.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

from . import registry
from .plugin_process import READER_SECONDS, PluginProcess
from .registry import Found

MOST_AT_ONCE = 512

Arguments = ParamSpec("Arguments")
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class BuiltIn:
    """The handle of a built-in problem, which calls functions in this process."""

    name: str

    @property
    def details(self) -> dict[str, Any]:
        from . import descriptions

        return descriptions.details(registry.built_in(self.name))

    @property
    def outline(self) -> dict[str, Any]:
        from . import descriptions

        return descriptions.outline(registry.built_in(self.name))

    @property
    def trees(self) -> Sequence[str]:
        return registry.built_in(self.name).trees

    def call(
        self,
        function: Callable[Concatenate[Found, Arguments], Result],
        *arguments: Arguments.args,
        **named: Arguments.kwargs,
    ) -> Result:
        return function(Found(registry.built_in(self.name)), *arguments, **named)

    def map(
        self, function: Callable[..., Result], items: Iterable[Any], *arguments: Any
    ) -> list[Result]:
        found = Found(registry.built_in(self.name))
        return [function(found, item, *arguments) for item in items]

    def stream(self, function: Callable[..., Iterator[Item]], *arguments: Any) -> Iterator[Item]:
        return self.call(function, *arguments)


@dataclass(frozen=True)
class Plugin:
    """The handle of a plug-in, which sends functions to the plug-in's process."""

    name: str
    process: PluginProcess
    files: Sequence[Any] = ()
    """The input files of the job that the plug-in is asked about."""
    globals: Sequence[str] = ()
    """The names of the globals that are pickled with a class."""
    is_named: bool = False
    """Whether the plug-in was found by its name, in an entry point or in VUELTA_PLUGINS."""

    @property
    def details(self) -> dict[str, Any]:
        return dict(self.process.inventory.problems[self.name]["details"])

    @property
    def outline(self) -> dict[str, Any]:
        return dict(self.process.inventory.problems[self.name]["outline"])

    @property
    def trees(self) -> Sequence[str]:
        return list(self.process.inventory.problems[self.name]["trees"])

    @property
    def fingerprint(self) -> str:
        return self.process.inventory.fingerprints[0]

    def call(
        self,
        function: Callable[Concatenate[Found, Arguments], Result],
        *arguments: Arguments.args,
        **named: Arguments.kwargs,
    ) -> Result:
        result: Result = self._ask("call", partial(function, **named), *arguments)
        return result

    def map(
        self, function: Callable[..., Result], items: Iterable[Any], *arguments: Any
    ) -> list[Result]:
        """Call a function with each item and the arguments, under a time limit for each."""
        return list(self._ask("call_each", function, list(items), READER_SECONDS, *arguments))

    def stream(self, function: Callable[..., Iterator[Item]], *arguments: Any) -> Iterator[Item]:
        """Call a function that gives an iterator, which is then read on demand."""

        def items() -> Iterator[Any]:
            with self.process.kept_alive():
                number, most = self._ask("open_stream", function, *arguments), 1
                yield None
                while some := self.process.ask("read_stream", number, most):
                    yield from some
                    most = min(2 * most, MOST_AT_ONCE)

        next(opened := items())  # So that a refusal is raised now.
        return opened

    def _ask(self, request: str, *arguments: Any) -> Any:
        return self.process.ask(request, self.name, *arguments, files=self.files)


Handle = BuiltIn | Plugin
"""A problem, wherever it is. `descriptions.py` makes its `details` and its `outline`."""
