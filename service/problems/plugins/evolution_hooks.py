"""The optional members of a user's `Evolution`: finding them, and filling in their tables."""

import inspect
from collections.abc import Callable, Iterator
from functools import partial
from types import CodeType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ..contract.problem import Params
from ..user_code.digests import is_users, names_in
from .evolution_settings import ALL_NAMES, further_options
from .hooks import parameters, pick_tables

SIGNATURES = {
    "fitness": ("config", "solution"),
    "bounds": ("config",),
    "minimum": ("config",),
    "mate": ("config", "mother", "father", "rng"),
    "mutate": ("config", "solution", "rng"),
}
ANY_NAME = {"solution", "mother", "father"}
CONFIGS_KEPT = 4


def has(definition: type, name: str) -> bool:
    """Whether it has this hook, and not a helper of its own with the same name."""
    if not callable(method := getattr(definition, name, None)):
        return False
    takes_self = inspect.isfunction(inspect.getattr_static(definition, name))
    given = [each.lstrip("_") for each in parameters(method)[takes_self:]]
    documented = SIGNATURES[name]
    if "rng" in documented and hasattr(definition, "tables"):
        given = given[: len(documented)]
    return len(given) == len(documented) and all(
        wanted in (found, *ANY_NAME) for found, wanted in zip(given, documented, strict=True)
    )


def fitness_uses(definition: type, member: str) -> bool:
    """Itself, or through the class's other methods."""
    reached = ["fitness"]
    for name in reached:
        method = getattr(definition, name, None)
        if inspect.isfunction(method) and is_users(method):
            reached += set(names_in(method.__code__)) - set(reached)
    return member in reached


def find(user: Any, name: str) -> Callable[..., Any] | None:
    return getattr(user, name) if has(type(user), name) else None


def with_tables(user: Any, name: str, config: Params) -> Callable[..., Any]:
    """The method, with the configuration and the tables that it asks for filled in."""
    return partial(getattr(user, name), config, **tables_for(user, name, config))


def tables_for(user: Any, name: str, config: Params) -> dict[str, Any]:
    """Each parameter after the documented ones names a table."""
    if not (wanted := parameters(getattr(user, name))[len(SIGNATURES[name]) :]):
        return {}
    tables = remembered(
        user, config, "tables", lambda: getattr(user, "tables", lambda _: {})(config)
    )
    if not isinstance(tables, dict):
        raise InputError(f"`tables` must give a dictionary, not {tables!r:.60}")
    return pick_tables(name, wanted, tables)


def remembered(user: Any, config: Params, what: str, make: Callable[[], Any]) -> Any:
    """Made once for all the seeds of a configuration."""
    by_config = vars(user).setdefault("_vuelta_by_config", {})
    if (key := repr(config)) not in by_config and len(by_config) >= CONFIGS_KEPT:
        del by_config[next(iter(by_config))]
    made = by_config.setdefault(key, {})
    if what not in made:
        made[what] = make()
    return made[what]


def bounds_of(user: Any, config: Params, genes: int) -> NDArray[np.float64]:
    """A row of lows, and a row of highs."""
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


def default_settings(definition: Any) -> Params:
    given = definition.default_settings
    return given if isinstance(given, dict) and set(given) <= ALL_NAMES else {}


def unused(user: Any, *, is_real: bool) -> Iterator[str]:
    """A sentence for each member that looks meant for Vuelta, but is not taken so. One that the
    class's own code mentions is taken to be its own."""
    definition, mentioned = type(user), set(_words_in(type(user)))
    for name in ("bounds", "minimum", "mate", "mutate"):
        if hasattr(definition, name) and name not in mentioned:
            if not has(definition, name):
                documented = ", ".join(SIGNATURES[name])
                yield f"{name} is not used, as its parameters are not ({documented})"
            elif name == "bounds" and not is_real:
                yield "bounds is not used, as the genes are `values` or a permutation"
            elif name == "minimum" and user.minimize is not True:
                yield "minimum is not used without `minimize = True`"
    is_ignored = user.default_settings and not default_settings(definition)
    if is_ignored and "default_settings" not in mentioned:
        yield f"default_settings is not used, as it may name only {', '.join(sorted(ALL_NAMES))}"
    for name, option in further_options(definition.options).items():
        if option != name and name not in mentioned:
            yield f"its own option {name} is not Vuelta's setting: give that in default_settings"


def _words_in(definition: type) -> Iterator[object]:
    """The names and the constants in its own methods."""
    members = (
        each
        for base in filter(is_users, definition.__mro__)
        for name, each in vars(base).items()
        if name != "__annotate_func__"  # Python 3.14 makes it of the class's annotations.
    )
    functions = (getattr(each, "__func__", each) for each in members)
    codes = [each.__code__ for each in functions if inspect.isfunction(each)]
    for code in codes:
        yield from code.co_names
        yield from (each for each in code.co_consts if isinstance(each, str))
        codes += (each for each in code.co_consts if isinstance(each, CodeType))
