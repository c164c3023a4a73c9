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
"""A problem's options as one argument. Only this way can one share a name with the call's own."""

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
        seconds: float = 3,
        **named: Any,
    ) -> Record:
        """Predict a search's nodes, solutions and CPU time."""
        from ..stats.estimates import estimate

        return estimate(_plan_for_this_process(problem, options, named), seconds)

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


def make_plan(problem: NameOrClass, options: OptionsByName, named: Mapping[str, Any]) -> "Plan":
    from ..jobs.plans import plan

    return plan(problem, _given(options, named))


def make_sweep(
    problem: NameOrClass, options: OptionsByName, named: Mapping[str, Any]
) -> "list[Plan]":
    from ..jobs.sweeps import plan_sweep

    return plan_sweep(problem, _given(options, named))


def checked(plans: "list[Plan]") -> "list[Plan]":
    """Refuse a submission whose plug-in fails the quick form of `check-problem`."""
    if plans[0].spec.code and plans[0].spec.find:
        from ..verify.quick_check import refuse_faulty

        refuse_faulty(plans)
    return plans


def warn_of_own_options(problem: NameOrClass, options: OptionsByName, **keywords: object) -> None:
    """These keywords are the call's own, but the caller may have meant the plug-in's."""
    from ..problems import registry

    for key in (key for key, value in keywords.items() if value and options is None):
        if key in registry.look_up(problem).problem.options.model_fields:
            message = '%s= is for the job: give the problem its own in a mapping, as {"%s": …}'
            log.warning(message, key, key)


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
    return make_plan(problem, defaults, _given(options, named))
