"""The settings that an `Evolution` plug-in gains beside its own options.

Five are those of every genetic algorithm. The *extra* ones depend on the genes, and stay out of a
configuration while they are unset, so that its runs pool with those of format 1. If a plug-in has
an option of its own with the name of an extra setting, the setting takes the prefix `vuelta_`.

A `definition` here is the user's class, whose `options` are only the user's own.
"""

from functools import cache
from typing import Any, Literal

from pydantic import Field, create_model

from ...algorithms.genetic.options import Defaults, EvolutionOptions, resolve_settings
from ...contract.problem import Options, Params
from ...errors import InputError
from ...option_names import our_name
from . import hooks

DEFAULT_CROSSOVER_ETA, DEFAULT_MUTATION_ETA = 15.0, 20.0
INVERSIONS_PER_CHILD = 0.5
"""The default for inversions. With 1, too many children get several, and tours end longer."""
ETA = {"ge": 0, "le": 10**6}
EXTRA: dict[str, tuple[Any, str, dict[str, Any]]] = {
    "evaluations": (int, "Stop after exactly so many evaluations.", {"ge": 1, "le": 10**15}),
    "crossover_operator": (Literal["cycle", "order"], "cycle, the usual one, or order.", {}),
    "mutation_operator": (Literal["swap", "inversion"], "swap, the usual one, or inversion.", {}),
    "crossover_eta": (float, "Crossover's distribution index: as a rule 15.", ETA),
    "mutation_eta": (float, "Mutation's distribution index: as a rule 20.", ETA),
}
"""The type, the help and the limits of each extra setting."""
ALL_NAMES = {*EvolutionOptions.model_fields, *EXTRA}


@cache
def extra_options(definition: Any) -> dict[str, str]:
    """Return the extra settings that suit a class's genes, each with the name of its option."""
    names = ["evaluations"]
    if definition.permutation:
        names += ["crossover_operator", "mutation_operator"]
    if hooks.is_real(definition):
        names += ["crossover_eta", "mutation_eta"]
    return {name: our_name(name, definition.options.model_fields) for name in names}


@cache
def all_options(definition: Any) -> type[Options]:
    """Make the model that has both a class's own options and Vuelta's settings."""
    own, defaults, fields = definition.options, _defaults(definition), dict[str, Any]()
    for name, option in extra_options(definition).items():
        kind, help, limits = EXTRA[name]
        field = Field(defaults.get(name), description=help, validate_default=True, **limits)
        fields[option] = kind | None, field
    defaults = _inherited_defaults(definition)
    for name, usual in EvolutionOptions.model_fields.items():
        if name in defaults:
            field = Field(defaults[name], description=usual.description, validate_default=True)
            fields[name] = usual.annotation, field
    bases = (own,) if issubclass(own, EvolutionOptions) else (own, EvolutionOptions)
    model: type[Options] = create_model(own.__name__, __base__=bases, **fields)
    return model


def require_defaults(definition: Any) -> None:
    """Refuse a class's `default_settings` unless each is one of the settings that it has."""
    if not isinstance(defaults := definition.default_settings, dict):
        raise InputError(f"default_settings must be a dictionary, not {defaults!r:.60}")
    known = [*EvolutionOptions.model_fields, *extra_options(definition)]
    for name in defaults:
        if name not in known:
            raise InputError(
                f"default_settings cannot have {name!r:.40}: with these genes, Vuelta's settings"
                f" are {', '.join(known)}"
            )


def own_config(definition: Any, options: Options) -> Params:
    ours = {*EvolutionOptions.model_fields, *extra_options(definition).values()}
    return options.model_dump(mode="json", exclude=ours)


def resolve(definition: Any, options: Any, genes: int) -> Params:
    """Return Vuelta's part of a configuration, with the defaults filled in.

    With a budget in evaluations, the generations have no limit unless one is given.
    """
    names = extra_options(definition)
    inverts = getattr(options, names.get("mutation_operator", ""), None) == "inversion"
    usual = Defaults(mutations=INVERSIONS_PER_CHILD) if inverts else Defaults()
    config = resolve_settings(options, usual, genes)
    config |= {
        each: value for each in names.values() if (value := getattr(options, each)) is not None
    }
    if budget := config.get(names["evaluations"]):
        if budget < config["population"]:
            raise InputError(
                f"evaluations must be at least the population, {config['population']:,}, which the"
                f" first generation takes: not {budget:,}"
            )
        config["generations"] = options.generations
    return config


def extra_values(definition: Any, config: Params) -> Params:
    """Return the extra settings that a configuration has, by their names without any prefix."""
    names = extra_options(definition)
    return {name: config[option] for name, option in names.items() if option in config}


def _defaults(definition: type) -> Params:
    """Return a class's `default_settings`. Faulty ones count as none, so stored jobs still load."""
    given = getattr(definition, "default_settings", {})
    return given if isinstance(given, dict) and set(given) <= ALL_NAMES else {}


def _inherited_defaults(definition: type) -> Params:
    """Add the defaults of the bases from which a class inherits its options."""
    defaults: Params = {}
    for base in definition.__mro__:
        defaults = _defaults(base) | defaults
        if "options" in vars(base):
            break
    return defaults
