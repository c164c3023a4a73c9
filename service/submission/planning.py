"""Planning a submission where its problem is, and adding a plug-in's code to the plans."""

import json
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import chdir, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..jobs.plans import Plan, plan_again, plan_for
from ..jobs.seeds import Seeds
from ..jobs.sweeps import plan_sweep
from ..problems.registry import Found

MOST_COMMANDS = 200
"""So many are searched for programs, or one for each configuration if that is more."""

log = logging.getLogger("vuelta")


def plan_new(found: Found, options: Mapping[str, Any], *, is_sweep: bool) -> list[Plan]:
    plans = plan_sweep(found, options) if is_sweep else [plan_for(found, options)]
    return _with_code(found, plans) if found.code else plans


def plan_restart(found: Found, old: Plan) -> Plan:
    """Plan a plug-in's job by this code, in the folder from which it was submitted."""
    folder = (old.spec.source or {}).get("folder", "")
    with chdir(folder) if os.path.isdir(folder) else nullcontext():
        return _with_code(found, [plan_again(found, old)])[0]


def _with_code(found: Found, plans: list[Plan]) -> list[Plan]:
    from ..problems import descriptions, loading
    from ..problems.user_code import programs, uncarried
    from .quick_check import refuse_faulty

    loaded, first = loading.loaded, plans[0]
    assert loaded
    code, places = loaded.code, dict(loaded.places)
    uncarried.allow([each.spec.params for each in plans])
    uncarried.allow(configs := [json.loads(each.data) for each in first.instances])
    if code:
        commands = _commands(found, configs, first)
        code, added = programs.add_to(code, commands, loaded.folder, loaded.taken)
        places |= added
    if refusal := loaded.uncarried_file():
        raise InputError(refusal)
    refuse_faulty(plans)
    facts: dict[str, Any] = {"outline": descriptions.outline(found.problem)}
    if code:
        modules = {places[path]: code.files[path] for path in places if path.endswith(".py")}
        mentions = list(uncarried.mentions(modules, {*places.values()}))
        if certain := next((each for each in mentions if each.is_from_own_folder), None):
            raise InputError(str(certain))
        for mention in mentions:
            log.warning("%s", mention)
        facts["outline"]["uncarried"] = [each.name for each in mentions]
        source = {"file": loaded.origin.file, "folder": str(Path.cwd())}
        source_of_each = {path: str(place) for path, place in places.items()}
        facts["outline"]["programs"] = sorted(set(code.programs.values()))
        facts |= {"code": code.fingerprint, "code_hash": code.hash}
        facts |= {
            "source": source | {"places": source_of_each, "is_alone": len(loaded.problems) == 1}
        }
    return [each._replace(spec=replace(each.spec, **facts), code=code) for each in plans]


def _commands(found: Found, configs: list[Any], plan: Plan) -> Iterator[list[str]]:
    """Yield a `Command`'s words for each configuration, at its first seeds."""
    from ..problems.plugins.command import Command, plain_words

    if isinstance(found.problem, Command):
        seeds = Seeds(plan.spec.seeds)
        for number in range(1, 1 + min(seeds.size, max(1, MOST_COMMANDS // len(configs)))):
            seed = seeds.locate_run(number)[1]
            yield from (plain_words(found.problem, config, seed) for config in configs)
