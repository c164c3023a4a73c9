"""The calls of `Client` that concern a problem and store nothing, so they need no database."""

import logging
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..jobs.records import Record
from .notebook import as_table

if TYPE_CHECKING:
    from ..jobs.plans import Plan

NameOrClass = str | type
OptionsByName = Mapping[str, Any] | None
"""A problem's options as one argument."""
PROBING_SECONDS = 3

log = logging.getLogger("vuelta")


class Problems:
    def problems(self) -> list[Record]:
        """Every problem's name, kind, summary, finds and strategies."""
        from ..problems import descriptions, registry

        return [descriptions.summary(registry.get(name)) for name in registry.names()]

    def problem(self, name: str) -> Record:
        """Its row of `problems`, with its `help`, its `options` and the common `defaults`."""
        from ..jobs.options import common_defaults
        from ..problems import descriptions, registry

        problem = registry.get(name)
        return descriptions.details(problem) | {"defaults": common_defaults(problem)}

    def swept_options(self, problem: str, options: Mapping[str, Any]) -> list[str]:
        """Those for which `sweep` would make several jobs: they are given a range or a list."""
        from ..jobs.sweeps import swept
        from ..problems import registry

        return list(swept(registry.get(problem), options))

    def estimate(
        self,
        problem: NameOrClass,
        options: OptionsByName = None,
        /,
        *,
        seconds: float | None = None,
        **named: Any,
    ) -> Record:
        """Predict a search's nodes, solutions and CPU time, in 3 `seconds` by default."""
        from ..stats.estimates import estimate

        given, ours = share_out(problem, options, named, seconds=seconds)
        plan = _plan_for_this_process(problem, given, {})
        return estimate(plan, ours.get("seconds", PROBING_SECONDS))

    def trace(
        self, problem: NameOrClass, options: OptionsByName = None, /, **named: Any
    ) -> Iterator[Record]:
        """The nodes of a search's textbook tree, one at a time, in the order of the search."""
        from ..jobs.trace import trace

        return trace(_plan_for_this_process(problem, options, named, vuelta_strategy="textbook"))

    def check_problem(
        self, problem: NameOrClass, options: OptionsByName = None, /, **named: Any
    ) -> list[Record]:
        """Confirm, on a small size, that a problem gives the same answers sliced and unsliced."""
        from ..verify.check_problem import check_problem

        return as_table(
            check_problem(_plan_for_this_process(problem, options, named, vuelta_find="all"))
        )


def make_plan(problem: NameOrClass, options: Mapping[str, Any]) -> "Plan":
    from ..jobs.plans import plan

    return plan(problem, options)


def make_sweep(problem: NameOrClass, options: Mapping[str, Any]) -> "list[Plan]":
    from ..jobs.sweeps import plan_sweep

    return plan_sweep(problem, options)


def checked(plans: "list[Plan]") -> "list[Plan]":
    """Refuse a submission whose plug-in fails the quick form of `check-problem`."""
    if plans[0].spec.code and plans[0].spec.find:
        from ..verify.quick_check import refuse_faulty

        refuse_faulty(plans)
    return plans


def share_out(
    problem: NameOrClass, options: OptionsByName, named: Mapping[str, Any], **keywords: Any
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Divide a call's arguments into the problem's options, and those `keywords` that are for the
    call itself.

    As on the command line, a plug-in's own option takes its name, and ours is then `vuelta_NAME`.
    Beside a mapping that gives the plug-in's, the keyword is ours.
    """
    from ..problems import registry

    given, ours = _given(options, named), {}
    for key, value in keywords.items():
        if value is None:
            pass
        elif key in given or key not in registry.look_up(problem).problem.options.model_fields:
            ours[key] = value
        elif options is None:
            given[key] = value
        else:
            raise InputError(
                f"{key}= could be the problem's own option or Vuelta's: put the problem's in the"
                f" mapping, or write vuelta_{key}="
            )
        if f"vuelta_{key}" in given:
            ours[key] = given.pop(f"vuelta_{key}")
    return given, ours


def _given(options: OptionsByName, named: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(options, Mapping | None):
        raise InputError(f"give a problem's options by name, as in n=8, and not as {options!r:.40}")
    merged = {**(options or {}), **named}
    return {name: value for name, value in merged.items() if value is not None}


def _plan_for_this_process(
    problem: NameOrClass, options: OptionsByName, named: Mapping[str, Any], **search_defaults: str
) -> "Plan":
    """Its kernels will run here, so this process must say so if they need compiling."""
    from ..problems import registry
    from ..problems.contract import clock
    from ..problems.contract.problem import Search

    def warn_once() -> None:
        clock.on_compile = lambda: None
        log.warning(clock.COMPILING)

    clock.on_compile = warn_once
    defaults = search_defaults if isinstance(registry.look_up(problem).problem, Search) else {}
    return make_plan(problem, defaults | _given(options, named))
