"""Commands of the form `VERB PROBLEM …`, made from each problem's own options."""

import re
from collections.abc import Callable, Collection, Iterator
from copy import copy
from typing import Any

import click
from click.core import ParameterSource

from ..api.problems import describe_problem, list_problems
from ..errors import InputError
from ..jobs.records import Record
from ..option_names import DEFINITIONS, flag, our_name, prefixed
from .options import Callback, connection_options


def problem_command(name: str | None = None) -> Callable[[Callback], click.Command]:
    """Make a command that takes a problem and its options.

    The callback gets the problem's name, a mapping of its options, and then the command's own.
    """

    def make(callback: Callback) -> click.Command:
        template = click.command(name)(connection_options(callback))
        return _Verb(template)

    return make


class _Verb(click.Group):
    """A command such as `run`. To click, each problem is a subcommand, which is made on demand."""

    def __init__(self, template: click.Command) -> None:
        metavar = "PROBLEM [ARGS]..."
        super().__init__(
            template.name, params=template.params, help=template.help, subcommand_metavar=metavar
        )
        self._callback: Any = template.callback

    def list_commands(self, context: click.Context) -> list[str]:
        return [problem["name"] for problem in list_problems()]

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        try:
            problem = describe_problem(name)
        except InputError:
            if context.resilient_parsing:  # Shell completion, on a name that is half typed.
                return None
            raise
        names = [option["name"] for option in problem["options"]]
        own = [own_parameter(option, f"own_{at}") for at, option in enumerate(problem["options"])]
        common = [giving_way(each, own, names) for each in _common_parameters(problem)]
        verbs = [giving_way(each, own, ()) for each in self.params]

        def call(**values: Any) -> Any:
            options = {name: values.pop(f"own_{at}") for at, name in enumerate(names)}
            for key in (str(each.name) for each in common):
                options[our_name(key, names)] = values.pop(key)
            # The verb's options may stand before the problem's name too.
            for key, value in context.params.items():
                if context.get_parameter_source(key) is ParameterSource.COMMANDLINE:
                    values[key] = value
            given = {key: value for key, value in options.items() if value not in (None, ())}
            return self._callback(name, given, **values)

        help = _verbatim(problem["help"])
        return _ProblemCommand(name, params=[*own, *common, *verbs], callback=call, help=help)


class _ProblemCommand(click.Command):
    def parse_args(self, context: click.Context, words: list[str]) -> list[str]:
        """Accept a negative argument, such as `-3..3`, which click would take for an option."""
        # All after the first word of a command is that command's.
        if any(each.nargs < 0 and each.required for each in self.params):
            context.allow_interspersed_args = False
        else:
            context.ignore_unknown_options = any(re.match(r"-\.?[0-9]", word) for word in words)
        return super().parse_args(context, words)


def giving_way(
    ours: click.Parameter, own: list[click.Parameter], names: Collection[str]
) -> click.Parameter:
    """Copy one of our options, spelt `--vuelta-NAME` if the problem has a `--NAME` of its own."""
    taken = {spelling for each in own for spelling in (*each.opts, *each.secondary_opts)}
    taken |= set(map(flag, names))
    renamed = copy(ours)
    renamed.opts = [flag(prefixed(each[2:])) if each in taken else each for each in ours.opts]
    return renamed


def own_parameter(option: Record, key: str) -> click.Parameter:
    """Make the parameter for one of a problem's options, whose value the callback gets as `key`."""
    name, help, default = option["name"], option["help"], option["default"]
    if option["form"] == "words":
        return click.Argument([key], nargs=-1, required=True, metavar=f"-- {name.upper()}...")
    if option["form"] == "several":
        return click.Argument([key], nargs=-1, metavar=f"[{name.upper()}]...")
    if option["form"] == "argument":
        metavar = name.upper() if option["required"] else f"[{name.upper()}]"
        return click.Argument([key], required=option["required"], metavar=metavar)
    if option["form"] == "flag":
        spelling = f"{flag(name)}/{flag(f'no_{name}')}" if default else flag(name)
        return click.Option([spelling, key], is_flag=True, default=None, help=help)
    if default is not None and "default" not in help.lower():
        help += f" Default: {default}."
    repeated = option["form"] == "list"
    short = [f"-{name}"] if name == DEFINITIONS else []
    return click.Option([*short, flag(name), key], multiple=repeated, metavar="VALUE", help=help)


def _common_parameters(problem: Record) -> Iterator[click.Parameter]:
    """Yield the options that every experiment has, or those that every search has."""
    defaults = problem["defaults"]
    if "seeds" in defaults:
        help = f"Such as 7, 1-100 or 1-5,9. Default: {defaults['seeds']}."
        yield click.Option(["--seeds"], metavar="SEEDS", help=help)
        return
    for name, choices in (("find", problem["finds"]), ("strategy", problem["strategies"])):
        choice = click.Choice(choices, case_sensitive=False)
        yield click.Option([flag(name)], type=choice, help=f"Default: {choices[0]}.")
    yield click.Option(["--limit"], metavar="N", help="Stop at so many solutions per instance.")
    help = f"Under --find all, store at most so many. Default: {defaults['keep']:,}."
    yield click.Option(["--keep"], metavar="N", help=help)
    help = (
        f"Under --find estimate, the reach of its 95% interval. Default: {defaults['precision']}."
    )
    yield click.Option(["--precision"], metavar="SHARE", help=help)
    help = f"Under --find estimate, the seed of its samples. Default: {defaults['seed']}."
    yield click.Option(["--seed"], metavar="N", help=help)
    help = "Do not count up to symmetry, which by a plug-in's `images` is slow."
    yield click.Option(["--no-distinct"], is_flag=True, default=None, help=help)


def _verbatim(help: str) -> str:
    """Keep click from running the lines of an example together."""
    paragraphs = []
    for each in help.split("\n\n"):
        is_example = "vuelta " in each and "`vuelta" not in each and "\b" not in each
        paragraphs.append(f"\b\n{each}" if is_example else each)
    return "\n\n".join(paragraphs)
