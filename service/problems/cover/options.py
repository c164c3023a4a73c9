"""The options of `cover`: its file, and those that settle how to read it."""

from typing import Any, Literal

from pydantic import Field, field_validator

from ...algorithms.exact_cover.dlx_file import MOST_MEGABYTES
from ...contract.input_file import InputFile
from ...contract.problem import Options


class LargeFile(InputFile):
    most_megabytes = MOST_MEGABYTES


class CoverOptions(Options):
    file: LargeFile = Field(
        description="Knuth's .dlx format, a 0/1 matrix or sets in JSON; - for standard input."
    )
    format: Literal["dlx", "matrix", "sets"] | None = Field(
        None, description="dlx, matrix or sets: what the file holds, if in doubt."
    )
    rows: Literal["options", "items"] | None = Field(
        None,
        description="options or items: what each row of a matrix is, or each list or key of JSON."
        " By default options.",
    )
    header: Literal["yes", "no"] | None = Field(
        None, description="yes or no: whether a matrix's first row names the columns, if in doubt."
    )
    row_names: Literal["yes", "no"] | None = Field(
        None, description="yes or no: whether a matrix's first column names the rows, if in doubt."
    )

    @field_validator("header", "row_names", mode="before")
    @classmethod
    def _as_word(cls, given: Any) -> Any:
        if isinstance(given, bool):
            return "yes" if given else "no"
        return given
