"""Finds the hooks of a user's `Evolution`, and fills in the tables that they ask for."""

import inspect
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...contract.problem import Params
from ...errors import InputError
from ..hooks import parameters, pick_tables, tables_of, tables_wanted

SIGNATURES = {
    "fitness": ("config", "solution"),
    "bounds": ("config",),
    "minimum": ("config",),
    "mate": ("config", "mother", "father", "rng"),
    "mutate": ("config", "solution", "rng"),
}
OPERATORS = "mate", "mutate"
OTHER_NAMES = {"bound": "bounds", "crossover": "mate", "mutation": "mutate"}
"""The names that users are apt to give a hook by mistake, each with the right one."""
ANY_NAME = {"solution", "mother", "father"}
"""The parameters that a user may call anything."""
CONFIGS_KEPT = 4


def has(definition: type, name: str, *, called: str | None = None) -> bool:
    """Tell whether a class has this hook in its documented shape, perhaps under another name."""
    if not callable(method := getattr(definition, called or name, None)):
        return False
    given = [each.lstrip("_") for each in parameters(method)]
    if inspect.isfunction(inspect.getattr_static(definition, called or name)):
        given = given[1:]  # That is `self`.
    documented = SIGNATURES[name]
    if "rng" in documented and hasattr(definition, "tables"):
        given = given[: len(documented)]
    return len(given) == len(documented) and all(
        wanted in (found, *ANY_NAME) for found, wanted in zip(given, documented, strict=True)
    )


def own_operators(definition: type) -> list[str]:
    return [name for name in OPERATORS if has(definition, name)]


def has_integers(definition: Any) -> bool:
    """Tell whether a class says that its genes are integers, by `permutation` or by `values`."""
    owner = next(base for base in definition.__mro__ if "values" in vars(base))
    return bool(definition.permutation) or not owner.__module__.startswith("vuelta.")


def is_real(definition: type) -> bool:
    return has(definition, "bounds") and not has_integers(definition)


def with_tables(user: Any, name: str, config: Params) -> Callable[..., Any]:
    """Return a method with the configuration, and the tables that it asks for, filled in."""
    return partial(getattr(user, name), config, **tables_for(user, name, config))


def tables_for(user: Any, name: str, config: Params) -> dict[str, Any]:
    if not (wanted := tables_wanted(user, name, SIGNATURES[name])):
        return {}
    tables = remembered(user, config, "tables", partial(tables_of, user, "config", config))
    return pick_tables(name, wanted, tables)


def remembered(user: Any, config: Params, what: str, make: Callable[[], Any]) -> Any:
    """Return what `make` gives, which is made once for all the seeds of a configuration."""
    made = _made_for(user.__class__, repr(config))
    if what not in made:
        made[what] = make()
    return made[what]


@lru_cache(CONFIGS_KEPT)
def _made_for(definition: type, config: str) -> dict[str, Any]:
    return {}


def bounds_of(user: Any, config: Params, genes: int) -> NDArray[np.float64]:
    """Return the user's bounds as a row of lows and a row of highs, or refuse them."""
    given = user.bounds(config)
    try:
        pairs = np.array(list(given), float)
    except (TypeError, ValueError):
        pairs = np.empty(0)
    if pairs.shape not in ((2,), (genes, 2)):
        forms = f"(low, high), or such a pair for each of the {genes:,} genes"
        raise InputError(f"bounds must give {forms}, not {given!r:.100}")
    low, high = bounds = np.broadcast_to(pairs, (genes, 2)).T
    if not ((np.abs(bounds) < 1e300).all() and (low <= high).all()):
        raise InputError(f"bounds must be finite, with the low one first, not {given!r:.100}")
    return bounds
