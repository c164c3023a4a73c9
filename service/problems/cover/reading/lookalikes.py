"""Other formats that resemble Knuth's, so that a refusal can name its true cause."""

import re

import numpy as np

from ....algorithms.exact_cover.dlx_file import DlxFile
from ....algorithms.exact_cover.lines import Lines
from ....algorithms.exact_cover.reader import OTHER_COMMENTS
from ....inputs.files import quoted

SIZES = re.compile(r"\s*[0-9]+([\s,;]+[0-9]+){0,2}\s*")
DIMACS = re.compile(r"\s*+(?:c\b.*\s++){0,1000}+p +[a-z]+( +[0-9]+){1,3} *\n")
LABEL = re.compile(r"(items|primary|secondary|universe|columns|elements)[:=]?", re.IGNORECASE)
PUNCTUATION = re.compile(r"[\W_]+")
KNUTHS = "name the items on the first line, and give an option on each later line"


def dimacs(text: str) -> str | None:
    if not DIMACS.match(text):
        return None
    return (
        "a line such as 'p xc 4 0' begins a DIMACS format, which is not read. Leave out the 0 that"
        f" ends each option, {KNUTHS}"
    )


def other_format(head: Lines) -> str | None:
    """Say what the file is, if its first line was not meant to name the items."""
    first = head.items.strip()[:1000]
    if first.startswith(OTHER_COMMENTS):
        return f"{quoted(first)} looks like a comment. A comment must begin with |"
    if re.match(r"<\s|<[^<>]*>\s*(\[|$)", first):
        return (
            "items between < and > are miniexact's format, which is not read. Remove the brackets"
            " and each option's semicolon, and put | before any secondary items"
        )
    if SIZES.fullmatch(first) and len(head.options) > 1 and _are_sizes(first, *head.options[:2]):
        return f"{quoted(first)} looks like a line of sizes, which is not read: {KNUTHS}"
    if LABEL.fullmatch(label := first.split()[0]):
        return f"{quoted(label)} looks like a label: with no labels, {KNUTHS}"
    return None


def _are_sizes(first: str, second: str, third: str) -> bool:
    """Whether the second line could name the items in its place, or the first could not."""
    sizes, items = re.findall("[0-9]+", first), second[:100_000].split()
    could_be_items = str(len(items)) in sizes and set(third[:100_000].split()) <= set(items)
    return could_be_items or len(set(sizes)) < len(sizes)


def doubt(dlx: DlxFile) -> str | None:
    """Say why a well-formed file that has no solution was probably not meant as Knuth's format."""
    matrix = dlx.matrix
    if not matrix.why_impossible():
        return None
    if cause := dimacs(dlx.text):
        return cause
    if not dlx.lines.options:
        return f"{quoted(dlx.lines.items.strip())} is its only line, so it has no options: {KNUTHS}"
    for item in np.flatnonzero(matrix.degrees == 0):
        name = matrix.names[item]
        if name.startswith(OTHER_COMMENTS):
            return f"{quoted(name)} looks like a comment, which needs | and a line of its own"
        if PUNCTUATION.fullmatch(name) or LABEL.fullmatch(name) or name[-1] in ",;":
            return other_format(dlx.lines) or (
                f"{quoted(name)} is in no option, and does not look like an item: the line has"
                " just their names, parted by spaces"
            )
    return None
