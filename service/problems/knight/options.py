"""The `board` option, which `knight` and `warnsdorff` share."""

from typing import Annotated, Any

from pydantic import Field, field_validator, model_validator

from ...contract.problem import BOARD_SIZE, Options
from ...errors import InputError


class BoardOptions(Options):
    board: Annotated[str, BOARD_SIZE] = Field(description="N for a square board, or ROWSxCOLS.")

    @model_validator(mode="before")
    @classmethod
    def _accept_n(cls, given: Any) -> Any:
        """From Python, `n=6` names the board, as it does for the other problems."""
        if not isinstance(given, dict) or "n" not in given:
            return given
        if "board" in given:
            raise InputError("n is another name for board: give only one of them")
        return {"board" if name == "n" else name: value for name, value in given.items()}

    @field_validator("board", mode="before")
    @classmethod
    def _spell(cls, given: Any) -> str:
        """From Python, a board may also be a number or a pair such as `(5, 6)`."""
        return "x".join(map(str, given)) if isinstance(given, tuple | list) else str(given)
