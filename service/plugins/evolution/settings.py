"""The settings that an `Evolution` plug-in gains beside its own options.

Five are those of every genetic algorithm. The others stay out of a configuration while they are
unset, so that runs pool with those of a release that lacked them. If a plug-in has an option of its
own with such a name, ours takes the prefix `vuelta_`.
"""

from collections.abc import Collection
from typing import Any, Literal

from pydantic import Field, create_model

from ...algorithms.genetic.options import Defaults, EvolutionOptions, resolve_settings
from ...contract.problem import Options, Params
from ...errors import InputError
from ...option_names import our_name

DEFAULT_CROSSOVER_ETA, DEFAULT_MUTATION_ETA = 15.0, 20.0
INVERSIONS_PER_CHILD = 0.5
"""With one, too many children get several, and tours end longer."""
ETA = {"ge": 0, "le": 10**6}
FURTHER: dict[str, tuple[Any, str, dict[str, Any]]] = {
    "evaluations": (int, "Stop after exactly so many evaluations.", {"ge": 1, "le": 10**15}),
    "crossover_operator": (Literal["cycle", "order"], "cycle, the usual one, or order.", {}),
    "mutation_operator": (Literal["swap", "inversion"], "swap, the usual one, or inversion.", {}),
    "crossover_eta": (float, "Crossover's distribution index: as a rule 15.", ETA),
    "mutation_eta": (float, "Mutation's distribution index: as a rule 20.", ETA),
}
FOR_ALL, FOR_PERMUTATIONS, FOR_REALS = (
    ("evaluations",),
    ("crossover_operator", "mutation_operator"),
    ("crossover_eta", "mutation_eta"),
)
ALL_NAMES = {*EvolutionOptions.model_fields, *FURTHER}


class _Further(str):
    """Marks a field as ours, and is the setting's name without any prefix."""


def with_settings(own: type[Options], further: Collection[str], defaults: Params) -> type[Options]:
    ours, fields = further_options(own), dict[str, Any]()
    for name in further:
        kind, help, limits = FURTHER[name]
        field = Field(defaults.get(name), description=help, validate_default=True, **limits)
        field.metadata.append(_Further(name))
        option = ours.get(name, our_name(name, own.model_fields))
        fields[option] = kind | None, field
    for name, usual in EvolutionOptions.model_fields.items():
        if name in defaults:
            field = Field(defaults[name], description=usual.description, validate_default=True)
            fields[name] = usual.annotation, field
    bases = (own,) if issubclass(own, EvolutionOptions) else (own, EvolutionOptions)
    model: type[Options] = create_model(own.__name__, __base__=bases, **fields)
    return model


def further_options(model: type[Options]) -> dict[str, str]:
    """For each further setting, the name of its option."""
    return {
        str(mark): option
        for option, field in model.model_fields.items()
        for mark in field.metadata
        if isinstance(mark, _Further)
    }


def require_defaults(model: type[Options], defaults: Any) -> None:
    """Refuse a plug-in's `default_settings` unless each is one of the settings that it has."""
    if not isinstance(defaults, dict):
        raise InputError(f"default_settings must be a dictionary, not {defaults!r:.60}")
    known = [*EvolutionOptions.model_fields, *further_options(model)]
    for name in defaults:
        if name not in known:
            raise InputError(
                f"default_settings cannot have {name!r:.40}: with these genes, Vuelta's settings"
                f" are {', '.join(known)}"
            )


def own_config(options: Options) -> Params:
    ours = {*EvolutionOptions.model_fields, *further_options(type(options)).values()}
    return options.model_dump(mode="json", exclude=ours)


def resolve(options: Any, genes: int) -> Params:
    """With a budget in evaluations, the generations have no limit unless one is given."""
    names = further_options(type(options))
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


def further_values(model: type[Options], config: Params) -> Params:
    """Those that are set, by their names without any prefix."""
    return {name: config[each] for name, each in further_options(model).items() if each in config}
