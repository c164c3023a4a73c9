"""The grammar of an expression, and what to say about a text that does not fit it."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple
from unicodedata import east_asian_width

from ..errors import ExpressionError, InputError

if TYPE_CHECKING:
    from lark import Lark

LONGEST = 2_000
DEEPEST = 100
SHOWN_AROUND = 40
"""How many characters an error shows on each side of its place."""

GRAMMAR = r"""
?or: and (_OR and)*
?and: not (_AND not)*
?not: (_NOT | "!") not -> negation
    | comparison
?comparison: sum (COMPARE sum)*
    | sum _IN _list -> within
    | sum _NOT _IN _list -> without
?sum: product (SIGN product)*
?product: signed (TIMES signed)*
?signed: SIGN signed -> unary
    | NUMBER -> number
    | NAME -> name
    | QUOTED -> quoted
    | NAME "(" _items ")" -> call
    | "(" or ")" -> brackets
_list: "(" _items ")" | "[" _items "]"
_items: or ("," or)* ","?

_OR.2: /or\b/i
_AND.2: /and\b/i
_NOT.2: /not\b/i
_IN.2: /in\b/i
COMPARE: "==" | "!=" | "<>" | "<=" | ">=" | "=" | "<" | ">"
SIGN: "+" | "-"
TIMES: "*" | "//" | "%"
NUMBER: /([0-9]+(\.[0-9]+)?|(?<!\.)\.[0-9]+)([eE][+-]?[0-9]+)?(?!\w)/
NAME: /[^\W\d]\w*(\[([\w\s,-]|'[^']*')+\])?/
QUOTED: /"([^"]|"")*"/ | /'([^']|'')*'/
%ignore /\s+/
"""

MISSPELT = {
    r"=\s*>": "write >=",
    r"=\s*<": "write <=",
    r"=\s*!": "write !=",
    r"[<>!]\s+=": "write the sign without a space",
    r"===": "write =",
    r"&+|/\\": "write `and`",
    r"\|+|\\/": "write `or`",
    r"~": "write `not`",
    r"\*\*|\^": "there are no powers: multiply instead",
    r"(?<!/)/(?!/)": "write // to divide and round down, or multiply the other side",
    r"\.\.+": "for a range, write such as 1<=x<=5",
    "[≤≥≠]": "write <=, >= or !=",
    "[−–—]": "write a plain -",
    "[\u201c\u201d\u2018\u2019]": "write plain quotes",
}  # fmt: skip
"""What people write that is not in the language, with the remedy for each."""
NO_INDEXES = "entries have fixed names, such as x1 or r1c2, which count from 1, or a model's x[1,2]"
HABITS = {
    "between": "write such as 1<=x<=5",
    "is": "write =, or a property alone",
    "like": "cells are numbers, so write =",
    "[": NO_INDEXES,
}
"""What people write after a name, as in SQL or Python, with the remedy for each."""


class Place(NamedTuple):
    """A stretch of an expression that was given to an option, such as `--where`."""

    option: str
    whole: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.whole[self.start : self.end]

    def error(self, cause: str) -> ExpressionError:
        """Make an error of three lines: the cause, the expression, and a mark below this place."""
        first = max(0, self.start - SHOWN_AROUND)
        end = min(self.end, self.start + SHOWN_AROUND)
        plain = "".join(each if each.isprintable() else " " for each in self.whole)
        before = ("…" if first else "") + plain[first : self.start]
        after = plain[end : end + SHOWN_AROUND] + ("…" if plain[end + SHOWN_AROUND :] else "")
        mark = " " * _width(before) + "^" * max(1, _width(plain[self.start : end]))
        shown = f"{before}{plain[self.start : end]}{after}"
        return ExpressionError(f"{self.option}: {cause}", f"  {shown}\n  {mark}")


class Node(NamedTuple):
    """A rule of the grammar as it was found, or with no `parts` a token."""

    kind: str
    place: Place
    parts: "tuple[Node, ...]" = ()


def require_short(option: str, text: str) -> None:
    if len(text) > LONGEST:
        raise InputError(f"{option}: an expression is over the limit of {LONGEST:,} characters")


def parse(option: str, text: str) -> Node:
    from lark import Token, UnexpectedInput

    def node(found: Any, depth: int) -> Node:
        meta = found if isinstance(found, Token) else found.meta
        place = Place(option, text, meta.start_pos or 0, meta.end_pos or 0)
        if depth > DEEPEST:
            raise place.error(f"it is nested more than {DEEPEST} deep")
        if isinstance(found, Token):
            return Node("token", place)
        return Node(str(found.data), place, tuple(node(each, depth + 1) for each in found.children))

    try:
        return node(_parser().parse(text), 0)
    except UnexpectedInput as error:
        raise _explained(error, option, text) from None


@cache
def _parser() -> "Lark":
    from lark import Lark

    return Lark(GRAMMAR, start="or", parser="lalr", lexer="basic", propagate_positions=True)


def _explained(error: Any, option: str, text: str) -> ExpressionError:
    token = getattr(error, "token", None)
    is_end = token is not None and token.type == "$END"
    start = len(text.rstrip()) if is_end else error.pos_in_stream or 0
    for pattern, remedy in MISSPELT.items():
        for match in re.finditer(pattern, text):
            if match.start() <= start < match.end():
                return Place(option, text, *match.span()).error(f"{match[0]} is no sign: {remedy}")
    found = "" if is_end else str(token or re.findall(r"\w+|.", text[start:], re.DOTALL)[0])
    before = "".join(re.findall(r"\w+|[=!<>/]+|\S", text[:start])[-1:])
    if token is not None:
        cause = _cause(found, before, text[:start], wants_value="NAME" in error.expected)
        if found == "," and option == "--group-by":
            cause = "to group by several things, repeat --group-by"
    elif found in ('"', "'"):
        cause = "this quote is not closed"
    else:
        cause = f"{found!r} is neither a number, a name nor a sign. Put an unusual name in quotes"
    return Place(option, text, start, start + len(found)).error(cause)


def _cause(found: str, before: str, text_before: str, *, wants_value: bool) -> str:
    """Say why `found`, which is empty at the end of the text, cannot follow the word `before`."""
    is_open = sum(map(text_before.count, "([")) > sum(map(text_before.count, ")]"))
    if not before:
        return f"it cannot begin with {found}" if found else "it is empty"
    if wants_value:
        return f"a number or a name must follow {before}"
    if before.lower() == "in":
        return "a list in brackets must follow `in`, as in (1,2,3)"
    if before.lower() == "not":
        return "`and` or `or` is missing before `not`"
    if found.lower() in HABITS:
        return f"there is no {found}: {HABITS[found.lower()]}"
    if found in (")", "]"):
        return f"this {found} closes nothing"
    if found == ",":
        return "join conditions by `and` or `or`, and list values after `in`, as x in (1,2,3)"
    if not found and is_open:
        return "a bracket is not closed"
    return (
        f"`and`, `or` or a sign is missing between {before} and {found}."
        " Put a name of several words in quotes"
    )


def _width(text: str) -> int:
    return sum(2 if east_asian_width(each) in "WF" else 1 for each in text)
