"""Planning a submission where its problem is, and adding a plug-in's code to the plans."""

import json
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import chdir, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from ..catalogue.registry import Found
from ..contract.problem import Search
from ..errors import InputError
from ..jobs.planning.plans import Plan, plan_again, plan_for
from ..jobs.planning.seeds import Seeds
from ..jobs.planning.sweeps import plan_sweep
from ..plugins.code.code import Code

MOST_COMMANDS = 200
"""How many commands are searched for programs. Each configuration has at least one."""

log = logging.getLogger("vuelta")


def plan_new(found: Found, options: Mapping[str, Any], *, is_sweep: bool) -> list[Plan]:
    plans = plan_sweep(found, options) if is_sweep else [plan_for(found, options)]
    return _with_code(found, plans) if found.fingerprint else plans


def plan_restart(found: Found, old: Plan) -> Plan:
    """Plan a plug-in's job by this code, in the folder from which it was submitted."""
    folder = (old.spec.source or {}).get("folder", "")
    with chdir(folder) if os.path.isdir(folder) else nullcontext():
        return _with_code(found, [plan_again(found, old)])[0]


def _with_code(found: Found, plans: list[Plan]) -> list[Plan]:
    from ..catalogue import descriptions, loading
    from ..plugins.code import bundled, programs, uncarried
    from .quick_check import refuse_faulty

    loaded, first = loading.loaded, plans[0]
    assert loaded
    uncarried.allow([each.spec.params for each in plans])
    uncarried.allow(configs := [json.loads(each.data) for each in first.instances])
    code, outline = loaded.code, descriptions.outline(found.problem)
    if code and bundled.name_in(code):
        return [_with_its_files(cast(Search, found.problem), each, code, outline) for each in plans]
    facts: dict[str, Any] = {"outline": outline}
    if code:  # An installed plug-in has none to store.
        commands = _commands(found, configs, plans)
        if code.main == programs.PROGRAM_FILE:
            code, places = programs.add_to_program(code, commands, first.spec.params["carry"])
        else:
            code, added = programs.add_to(code, commands, loaded.folder, loaded.taken)
            if refusal := loaded.uncarried_file():
                raise InputError(refusal)
            places = loaded.places | added
            outline["uncarried"] = _review_mentions(code, places)
        outline["programs"] = sorted(set(code.programs.values()))
        source = {
            "file": loaded.location.file,
            "folder": str(Path.cwd()),
            "places": {path: str(place) for path, place in places.items()},
            "is_alone": len(loaded.problems) == 1,
        }
        facts |= {"code": code.fingerprint, "code_hash": code.hash, "source": source}
    refuse_faulty(plans)
    return [each._replace(spec=replace(each.spec, **facts), code=code) for each in plans]


def _with_its_files(problem: Search, plan: Plan, marker: Code, outline: dict[str, Any]) -> Plan:
    """Give the plan of a bundled problem its code, which each job of a sweep has for itself."""
    users, derived = problem.files_to_store(plan.spec.params)
    code = marker.with_files(users, [])
    code = replace(code, files=code.files | derived)
    facts: dict[str, Any] = {"code": code.fingerprint, "code_hash": code.hash}
    facts |= {"outline": outline | {"bundled": True}, "source": {"folder": str(Path.cwd())}}
    return plan._replace(spec=replace(plan.spec, **facts), code=code)


def _review_mentions(code: Code, places: dict[str, Path]) -> list[str]:
    """Refuse, or else warn of and list, the uncarried files that the code's source names."""
    from ..plugins.code import uncarried

    modules = {place: code.files[path] for path, place in places.items() if path.endswith(".py")}
    mentions = list(uncarried.mentions(modules, {*places.values()}))
    if certain := next((each for each in mentions if each.is_needed), None):
        raise InputError(str(certain))
    for mention in mentions:
        log.warning("%s", mention)
    return [each.name for each in mentions]


def _commands(found: Found, configs: list[Any], plans: list[Plan]) -> Iterator[list[str]]:
    """Yield the words of each job's first parts, or of each configuration's first seeds."""
    from ..plugins.experiments.command import Command, plain_words
    from ..plugins.parts.adapter import PluginParts

    if isinstance(found.problem, PluginParts):
        for plan in plans:
            yield from found.problem.commands(plan.spec.params, MOST_COMMANDS)
    elif isinstance(found.problem, Command):
        seeds = Seeds(plans[0].spec.seeds)
        for number in range(1, 1 + min(seeds.size, max(1, MOST_COMMANDS // len(configs)))):
            seed = seeds.locate_run(number)[1]
            yield from (plain_words(found.problem, config, seed) for config in configs)
