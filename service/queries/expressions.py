"""Turning what a user has written into a term."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..errors import ExpressionError, InputError
from . import syntax, terms
from .chunks import Chunk, Flags, Values, objects
from .names import Names
from .syntax import Node, Place
from .terms import INTEGERS, Term, Test

MOST_EXPRESSIONS = 500
NEGATION = re.compile(r"(?:not\s+|!)(.+)", re.IGNORECASE)
COMPARISON = re.compile(r"(.+?)\s*(==|!=|<>|<=|>=|=|<|>)\s*(.+)")
INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
RANGE = re.compile(r"([0-9]+)-([0-9]+)")
EQUAL, UNEQUAL = ("=", "=="), ("!=", "<>")
OF_THE_GRAMMAR = re.compile(r"""\b(and|or|in)\b|[()"'&|=<>+*/%]|-""", re.IGNORECASE)

Given = str | Callable[[Any], Any]
"""An expression, or a function of a solution."""


def where(given: Sequence[Given], names: Names) -> Term:
    """Return the condition that all of these hold."""
    _require_few(given, "--where")
    return terms.all_of([_where(each, names) for each in given])


def group_by(given: Sequence[Given], names: Names) -> list[Term]:
    _require_few(given, "--group-by")
    return [_group_by(each, names) for each in given]


def _require_few(given: Sequence[Given], option: str) -> None:
    if len(given) > MOST_EXPRESSIONS:
        raise InputError(f"{len(given):,} of {option} are over the limit of {MOST_EXPRESSIONS}")
    for each in given:
        if not (callable(each) or isinstance(each, str)):
            raise InputError(f"{option} takes a text or a function of a solution, not {each!r:.80}")
        syntax.require_short(option, each if isinstance(each, str) else "")


def _where(given: Given, names: Names) -> Term:
    if isinstance(given, str):
        return _Compiler(names).text("--where", given, is_condition=True)

    def holds(chunk: Chunk, active: Flags) -> Flags:
        answers = terms.for_active(chunk, active, lambda some: [*map(given, some.solutions())])
        return np.array(list(map(bool, answers)))

    return terms.condition(holds)


def _group_by(given: Given, names: Names) -> Term:
    if isinstance(given, str):
        return _Compiler(names).text("--group-by", given, is_condition=False)
    return Term(lambda chunk, _: Values(objects(map(given, chunk.solutions()))))


class _Compiler:
    """A maker of terms, with a method for each kind of node."""

    def __init__(self, names: Names) -> None:
        self._names = names

    def text(self, option: str, text: str, *, is_condition: bool) -> Term:
        """Read a text as one simple condition if it is that, and else by the grammar."""
        simple_error = None
        try:
            if (term := self._simple(text.strip())) and (term.holds or not is_condition):
                return term
        except InputError as error:
            simple_error = error
        try:
            node = syntax.parse(option, text)
            return self._condition(node) if is_condition else self._term(node)
        except ExpressionError:
            if simple_error and self._names.may_be_any_text and _looks_simple(text):
                raise Place(option, text, 0, len(text)).error(str(simple_error)) from None
            raise

    def _simple(self, text: str) -> Term | None:
        """Read a name, `not` before a name, or one comparison. Here a name needs no quotes."""
        names = self._names
        if not names.option_file and (match := COMPARISON.fullmatch(text)):
            left, sign, right = match.groups()
            operands = [
                terms.constant(int(each)) if INTEGER.fullmatch(each) else names.term(each)
                for each in (left, right)
            ]
            if any(each.stands_alone for each in operands):
                return None
            return terms.comparison(operands, [sign], instances=self._instances(left, sign, right))
        negated = None if names.is_item(re.split("[ :=]", text)[0]) else NEGATION.fullmatch(text)
        term = names.term(negated[1] if negated else text, item_first=True)
        if not negated:
            return term
        return terms.negation(term.holds) if term.holds else None

    def _instances(self, left: str, sign: str, right: str) -> range:
        """Return the instances for which a comparison can hold."""
        if left.lower() != "instance" or not INTEGER.fullmatch(right) or sign in UNEQUAL:
            return INTEGERS
        if not self._names.is_column(left):
            return INTEGERS
        start = INTEGERS.start if "<" in sign else int(right)
        return range(start, INTEGERS.stop if ">" in sign else int(right) + 1)

    def _term(self, node: Node) -> Term:
        try:
            term: Term = getattr(self, f"_{node.kind}")(node, *node.parts)
        except ExpressionError:
            raise
        except InputError as error:
            raise node.place.error(str(error)) from None
        return term

    def _condition(self, node: Node) -> Term:
        if node.kind == "number":
            raise node.place.error("a number is no condition. For a choice, write as x in (1,2)")
        if not (term := self._term(node)).holds:
            raise node.place.error(f"this is a number: compare it, as in {node.place.text:.40}=1")
        return term

    def _test(self, node: Node) -> Test:
        holds = self._condition(node).holds
        assert holds
        return holds

    def _compared(self, node: Node) -> Term:
        if (term := self._term(node)).stands_alone:
            raise node.place.error(
                f"{node.place.text} stands alone, without a comparison. {self._names.summary()}"
            )
        return term

    def _or(self, node: Node, *sides: Node) -> Term:
        return terms.any_of(list(map(self._test, sides)))

    def _and(self, node: Node, *sides: Node) -> Term:
        return terms.all_of(list(map(self._condition, sides)))

    def _negation(self, node: Node, negated: Node) -> Term:
        return terms.negation(self._test(negated))

    def _brackets(self, node: Node, inner: Node) -> Term:
        return self._term(inner)

    def _comparison(self, node: Node, *parts: Node) -> Term:
        operands, signs = parts[::2], [each.place.text for each in parts[1::2]]
        if len(signs) > 1:
            return terms.comparison(list(map(self._compared, operands)), signs)
        (left, right), (sign,) = operands, signs
        if sign in EQUAL + UNEQUAL:
            if left.kind in ("name", "quoted"):
                _refuse_range(left, right)
            if option := self._option(left, [right]):
                return terms.negation(option) if sign in UNEQUAL else terms.condition(option)
        instances = self._instances(left.place.text, sign, right.place.text)
        return terms.comparison(list(map(self._compared, operands)), signs, instances=instances)

    def _within(self, node: Node, left: Node, *members: Node) -> Term:
        wanted = node.kind == "within"
        for each in members:
            _refuse_range(left, each)
        if option := self._option(left, members):
            return terms.condition(option) if wanted else terms.negation(option)
        return terms.membership(
            self._compared(left), list(map(self._compared, members)), wanted=wanted
        )

    _without = _within

    def _option(self, left: Node, choices: Sequence[Node]) -> Test | None:
        """Read such as `option=7` or `room=west` of an exact cover. Return None for any other."""
        if left.kind not in ("name", "quoted") or not self._names.picks_options(_unquoted(left)):
            return None
        found = [self._names.term(f"{_unquoted(left)}={_unquoted(each)}") for each in choices]
        return terms.any_of([each.holds for each in found if each.holds]).holds

    def _sum(self, node: Node, first: Node, *rest: Node) -> Term:
        steps = zip((sign.place for sign in rest[::2]), map(self._term, rest[1::2]), strict=True)
        return terms.arithmetic(self._term(first), list(steps))

    _product = _sum

    def _unary(self, node: Node, sign: Node, operand: Node) -> Term:
        return terms.arithmetic(terms.constant(0), [(sign.place, self._term(operand))])

    def _number(self, node: Node, digits: Node) -> Term:
        text = digits.place.text
        number = int(text) if text.isdecimal() else float(text)
        if not terms.fits(number):
            raise InputError("this number does not fit in 64 bits")
        return terms.constant(number)

    def _name(self, node: Node, name: Node) -> Term:
        return self._names.term(_unquoted(node), item_first=node.kind == "quoted")

    _quoted = _name

    def _call(self, node: Node, function: Node, *arguments: Node) -> Term:
        name = function.place.text.lower()
        if name not in ("abs", "min", "max"):
            raise function.place.error(f"there is no function {name}, only abs, min and max")
        if (name == "abs") != (len(arguments) == 1):
            raise InputError(
                f"{name} takes {'one number' if name == 'abs' else 'two numbers or more'}"
            )
        given = list(map(self._term, arguments))
        if name == "abs":
            return terms.absolute(given[0], node.place)
        return terms.extreme(given, least=name == "min")


def _looks_simple(text: str) -> bool:
    """Tell whether a text is only words, or one comparison of words."""
    match = COMPARISON.fullmatch(text)
    return not any(map(OF_THE_GRAMMAR.search, (match[1], match[3]) if match else [text]))


def _unquoted(node: Node) -> str:
    text = node.place.text
    return text[1:-1].replace(2 * text[0], text[0]) if node.kind == "quoted" else text


def _refuse_range(left: Node, right: Node) -> None:
    """Refuse such as `seed=1-5`, where nobody means −4."""
    if (match := RANGE.fullmatch(right.place.text)) and int(match[1]) < int(match[2]):
        name, first, last = left.place.text, int(match[1]), int(match[2])
        listed = ",".join(map(str, range(first, min(last, first + 4) + 1)))
        listed += ",…" if last > first + 4 else ""
        raise right.place.error(
            f"this would subtract. For a range, write {name} in ({listed})"
            + f" or {first}<={name}<={last}" * (name.lower() != "option")
        )
