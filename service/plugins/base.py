"""The base of users' experiments: `Trial`, `Command` and `Evolution`."""

from typing import Any, ClassVar

from ..contract.problem import Experiment, Options, Params
from .hooks import arguments_of, require_flags


class PluginExperiment(Experiment):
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
