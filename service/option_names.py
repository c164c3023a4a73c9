"""Who gets a name that is both one of Vuelta's options and a problem's own?

The problem does. Vuelta's option then takes a prefix: `vuelta_seeds`, or `--vuelta-seeds`.
"""

from collections.abc import Container, Mapping
from typing import Any

DEFINITIONS = "D"
"""The option by which a problem takes pairs, as in `-D n=8`. Each is listed as a parameter."""


def with_definitions(params: Mapping[str, Any]) -> dict[str, Any]:
    """Return a job's parameters with the pairs of DEFINITIONS among the others."""
    pairs = params.get(DEFINITIONS)
    if not isinstance(pairs, dict):
        return dict(params)
    others = {name: value for name, value in params.items() if name != DEFINITIONS}
    return others | {f"{DEFINITIONS}.{it}" if it in others else it: pairs[it] for it in pairs}


def prefixed(name: str) -> str:
    """Spell one of Vuelta's options so that it cannot be taken for a problem's."""
    return f"vuelta_{name}"


def our_name(name: str, problems_own: Container[str]) -> str:
    """Spell one of Vuelta's options beside a problem's: with the prefix only if it is needed."""
    return prefixed(name) if name in problems_own else name


def flag(name: str) -> str:
    """Spell an option as it is typed on the command line."""
    return f"--{name.replace('_', '-')}"
