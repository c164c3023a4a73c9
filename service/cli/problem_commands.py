"""Commands of the form `VERB PROBLEM …`, made from each problem's own options."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, get_origin

import click
from click.core import ParameterSource

from .options import Callback, connection_options


def problem_command(name: str | None = None) -> Callable[[Callback], click.Command]:
    """The callback takes the problem's name, the problem's options, and then its own."""

    def make(callback: Callback) -> click.Command:
        template = click.command(name)(connection_options(callback))
        return _Verb(template)

    return make


class _Verb(click.Group):
    def __init__(self, template: click.Command) -> None:
        metavar = "PROBLEM [ARGS]..."
        super().__init__(
            template.name, params=template.params, help=template.help, subcommand_metavar=metavar
        )
        self._callback: Any = template.callback

    def list_commands(self, context: click.Context) -> list[str]:
        from ..problems import registry

        return registry.names()

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        from ..problems import registry

        problem = registry.find(name) if context.resilient_parsing else registry.get(name)
        if problem is None:
            return None
        own = [*_own_parameters(problem), *_engine_parameters(problem)]

        def call(**values: Any) -> Any:
            options = {each.name: values.pop(str(each.name)) for each in own}
            # The verb's options may stand before the problem's name too.
            for key, value in context.params.items():
                if context.get_parameter_source(key) is ParameterSource.COMMANDLINE:
                    values[key] = value
            given = {key: value for key, value in options.items() if value not in (None, ())}
            return self._callback(name, given, **values)

        help = inspect.cleandoc(type(problem).__doc__ or "")
        return click.Command(name, params=[*own, *self.params], callback=call, help=_verbatim(help))


def _own_parameters(problem: Any) -> Iterator[click.Parameter]:
    fields = problem.options.model_fields
    for name in problem.arguments:
        yield click.Argument([name], required=fields[name].is_required())
    for name, field in fields.items():
        if name in problem.arguments:
            continue
        flag, help = name.replace("_", "-"), field.description or ""
        if field.annotation is bool:
            spelling = f"--{flag}/--no-{flag}" if field.default else f"--{flag}"
            yield click.Option([spelling, name], is_flag=True, default=None, help=help)
            continue
        if isinstance(field.default, int | float | str) and "default" not in help.lower():
            help += f" Default: {field.default}."
        repeated = get_origin(field.annotation) is list
        yield click.Option([f"--{flag}", name], multiple=repeated, metavar="VALUE", help=help)


def _engine_parameters(problem: Any) -> Iterator[click.Parameter]:
    from ..jobs.plans import DEFAULT_KEEP, DEFAULT_SEEDS
    from ..problems.contract.problem import Search

    if not isinstance(problem, Search):
        help = f"Such as 7, 1-100 or 1-5,9. Default: {DEFAULT_SEEDS}."
        yield click.Option(["--seeds"], metavar="SEEDS", help=help)
        return
    for flag, choices in (("--find", problem.finds), ("--strategy", problem.strategies)):
        choice = click.Choice(choices, case_sensitive=False)
        yield click.Option([flag], type=choice, help=f"Default: {choices[0]}.")
    yield click.Option(["--limit"], metavar="N", help="Stop at so many solutions per instance.")
    help = f"Under --find all, store at most so many. Default: {DEFAULT_KEEP:,}."
    yield click.Option(["--keep"], metavar="N", help=help)


def _verbatim(help: str) -> str:
    """Keep click from running the lines of an example together."""
    paragraphs = help.split("\n\n")
    examples = (
        ("vuelta " in each and "`vuelta" not in each and "\b" not in each) for each in paragraphs
    )
    return "\n\n".join(
        "\b\n" * example + each for example, each in zip(examples, paragraphs, strict=True)
    )
