"""Who gets a name that is both one of Vuelta's options and a problem's own?

The problem does. Vuelta's option then takes a prefix: `vuelta_seeds`, or `--vuelta-seeds`.
"""

from collections.abc import Container


def prefixed(name: str) -> str:
    """Spell one of Vuelta's options so that it cannot be taken for a problem's."""
    return f"vuelta_{name}"


def our_name(name: str, problems_own: Container[str]) -> str:
    """Spell one of Vuelta's options beside a problem's: with the prefix only if it is needed."""
    return prefixed(name) if name in problems_own else name


def flag(name: str) -> str:
    """Spell an option as it is typed on the command line."""
    return f"--{name.replace('_', '-')}"
