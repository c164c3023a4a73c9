"""A table as lines of Markdown or LaTeX. Whatever is in a cell stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence

MARKDOWN_SIGN = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")
"""The signs to escape in Markdown. An underscore inside a word needs no escape."""
LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "[": "{[}",  # After the end of a row, this or a star would be read as its argument.
        "*": "{*}",
        "–": "--",
        "…": r"\ldots{}",
        "±": r"$\pm$",
        "∞": r"$\infty$",
        "×": r"$\times$",
    }
)
LIGATURE = re.compile("(?<=-)(?=-)|(?<=,)(?=,)|(?<=')(?=')")
"""The places at which LaTeX would join two signs into one."""

Rows = Iterable[Sequence[str]]


def markdown(header: Sequence[str], numeric: Sequence[bool], rows: Rows) -> Iterator[str]:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(map(_as_markdown, cells)) + " |"

    yield line(header)
    yield "|" + "".join("---:|" if right else "---|" for right in numeric)
    yield from map(line, rows)


def latex(header: Sequence[str], numeric: Sequence[bool], rows: Rows) -> Iterator[str]:
    """Yield the lines of a `tabular`, which needs no package."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(_as_latex, cells)) + r" \\"

    yield r"\begin{tabular}{" + "".join("r" if right else "l" for right in numeric) + "}"
    yield from (r"\hline", line(header), r"\hline")
    yield from map(line, rows)
    yield from (r"\hline", r"\end{tabular}")


def paragraph(text: str, format: str) -> str:
    """Write a line of running text, in "markdown" or "latex"."""
    return _as_markdown(text) if format == "markdown" else _as_latex(text)


def _as_markdown(text: str) -> str:
    return MARKDOWN_SIGN.sub(r"\\\g<0>", text)


def _as_latex(text: str) -> str:
    return "{}".join(part.translate(LATEX) for part in LIGATURE.split(text))
