"""What plug-ins share."""

from typing import Any, ClassVar

from ..contract.problem import Experiment, Options, Params
from .flags import require_flags


def arguments_of(definition: Any) -> tuple[str, ...]:
    """Return the options that go by position: the class's `arguments`, else the required ones."""
    named, fields = getattr(definition, "arguments", ()), definition.options.model_fields
    if named and isinstance(named, tuple | list) and set(named) <= set(fields):
        return tuple(named)
    return tuple(name for name, field in fields.items() if field.is_required())


class Plugin(Experiment):
    """The base of `Trial`, `Command` and `Evolution`."""

    options: type[Options] = Options
    version: ClassVar[int] = 1
    """A number that goes into the algorithm's name. A worker with another leaves a job alone."""
    minimize: ClassVar[bool] = False
    """Whether a lower fitness is better."""
    tolerate_failures: ClassVar[bool] = False
    """Whether a seed that fails is recorded, and the job goes on."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls.trees = (f"custom-{cls.version}",)
        cls.arguments = arguments_of(cls)

    def typed(self, params: Params) -> Any:
        """Turn stored parameters back into an instance of the user's options."""
        return self.options.model_validate(params)

    def review_definition(self) -> None:
        require_flags(self, "minimize", "tolerate_failures")
