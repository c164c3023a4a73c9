"""What the supervisor knows of the jobs that its worker can run."""

import logging
import os
import time
from collections.abc import Sequence

from vuelta.service.catalogue import lookup, plugin_process
from vuelta.service.errors import InputError, VueltaError
from vuelta.service.inputs.stamps import have_changed
from vuelta.service.jobs.code import runnable
from vuelta.service.plugins.code.key import own_key
from vuelta.service.plugins.code.location import Inventory

DECLINED_SECONDS = 20.0
"""A failed import is tried again after so long, since a library may have been installed."""

log = logging.getLogger("vuelta")


def key_id(*, is_local: bool) -> str | None:
    """Return the id of the worker's key. Without one, it still runs the built-in problems."""
    try:
        return own_key().id
    except InputError as error:
        if os.environ.get("VUELTA_KEY") and not is_local:
            raise
        log.info("no stored code will be run: %s", error)
        return None


def own_plugins() -> list[Inventory]:
    """List the plug-ins of the entry points and VUELTA_PLUGINS.

    Any that is new or has changed is imported in a process of its own, to see what it defines.
    """
    try:
        return [each.inventory for each in lookup.own_plugins(plugin_process.READER_SECONDS)]
    except VueltaError as error:
        log.warning("cannot look at the plug-ins: %s", error)
        return []
    finally:
        plugin_process.server.close()


def listing(built_in: runnable.Runnable, own: Sequence[Inventory]) -> runnable.Runnable:
    """List what the worker can run without stored code. An edited plug-in is left out."""
    trees = [(problem, tree, "") for problem, names in built_in.items() for tree in names]
    trees += [
        (problem, tree, fingerprint)
        for each in own
        if not have_changed(each.stamps)
        for problem, about in each.problems.items()
        for tree in about["trees"]
        for fingerprint in each.fingerprints
    ]
    return runnable.listing(trees)


class Declined:
    """The code that the worker's processes have lately failed to import, with the causes."""

    def __init__(self) -> None:
        self._causes: dict[str, tuple[str, float]] = {}

    def add(self, code_needed: str, cause: str) -> None:
        self._causes = self._causes | {code_needed: (cause, time.monotonic())}

    def causes(self) -> dict[str, str]:
        since = time.monotonic() - DECLINED_SECONDS
        return {code: cause for code, (cause, at) in self._causes.items() if at > since}
