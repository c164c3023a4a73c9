"""What every form of plug-in shares."""

from typing import Any, ClassVar

from ..contract.problem import Options, Params, Problem


class Plugin(Problem):
    options: ClassVar[type[Options]] = Options
    version: ClassVar[int] = 1
    """Raise it when the moves or the runs change. Workers then leave older jobs alone."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls.trees = (f"custom-{cls.version}",)
        if not cls.arguments:
            fields = cls.options.model_fields.items()
            cls.arguments = tuple(name for name, field in fields if field.is_required())

    def typed(self, params: Params) -> Any:
        """Stored parameters as the user's options again."""
        return self.options.model_validate(params)
