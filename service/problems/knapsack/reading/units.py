"""Finds the unit that a heading or a number states, and converts one unit to another.

A unit that has no agreed size, such as a ton, a gigabyte or a currency, converts only to itself.
So does a word that is not known here.
"""

import re
import unicodedata
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

SIZES = {
    "mass": {
        "mg milligram": "0.001", "g gr gram gramme": "1", "kg kilo kilogram kilogramme": "1000",
        "t tonne": "1e6", "oz ounce": "28.349523125", "lb pound": "453.59237",
    },
    "volume": {
        "ml millilitre milliliter cm3 cc": "1", "cl": "10", "dl": "100",
        "l ltr litre liter dm3": "1000", "hl": "1e5", "m3 cbm": "1e6",
    },
    "length": {
        "mm millimetre millimeter": "1", "cm centimetre centimeter": "10", "m metre meter": "1000",
        "km kilometre kilometer": "1e6", "inch inche": "25.4", "ft foot feet": "304.8",
    },
    "time": {"ms": "0.001", "s sec second": "1", "min minute": "60", "h hr hour": "3600"},
    "data": {"B byte": "1", "KiB": "1024", "MiB": "1048576", "GiB": "1073741824"},
}  # fmt: skip
"""The units of each kind of quantity: their spellings, with the name first, and their sizes."""
CURRENCIES = [
    "$ usd us$ dollar", "€ eur euro", "£ gbp", "¥ jpy yen", "₹ inr rs rupee", "R$ brl",
    "zł pln", "Kč czk", "CHF", "CAD c$ ca$", "AUD a$ au$", "CNY rmb yuan", "kr", "SEK", "NOK",
    "DKK", "cent ¢ ct",
]  # fmt: skip
PERIODS = ["day", "week", "month", "year yr"]
OTHERS = [
    "kB kilobyte", "MB megabyte", "GB gigabyte", "TB terabyte", "TiB", "ton", "gal gallon", "ft3",
    "point pt", "% percent percentage pct", "‰", "bp",
]  # fmt: skip
MULTIPLIERS = {
    "hundred": 100, "k": 1000, "thousand": 1000, "tsd": 1000, "lakh": 10**5, "million": 10**6,
    "mio": 10**6, "mn": 10**6, "mln": 10**6, "crore": 10**7, "billion": 10**9, "bn": 10**9,
}  # fmt: skip
MULTIPLIERS_OF_MONEY = {"m": 10**6, "mm": 10**6, "B": 10**9}
"""The words that multiply a currency, though elsewhere they are metres, millimetres and bytes."""
RATES = {"%", "‰", "bp", "x"}
FILLERS = {"in", "of", "x", "each", "per", "item", "unit", "piece", "copy", "max", "total", "net"}

MEASURES = {
    spellings.split()[0]: (kind, Fraction(size))
    for kind, units in SIZES.items()
    for spellings, size in units.items()
}
NAMES = {
    spelling.lower(): spellings.split()[0]
    for group in (*SIZES.values(), CURRENCIES, PERIODS, OTHERS)
    for spellings in group
    for spelling in spellings.split()
}
SIGN = r"(?:US|R|AU?|CA?|NZ|HK|S|MX|NT)?\$|[¢-¥฿\u20a0-\u20c0]"
TOKEN = re.compile(
    rf"{SIGN}|[%‰]|10\^[0-9]|1e[0-9]|[0-9]+(?:[,. ]000)*s?|[^\W\d_]+(?:[23](?![0-9]))?"
)
CAMEL_CASE = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=\b[kKM])(?=EUR|USD|GBP|CHF)")
BITS = re.compile(r"[kKMGT]i?b")
SYMBOL = re.compile(r"[a-z][A-Z][A-Za-z]*|[A-Z]{2}[a-z]{1,2}(?<![A-Z]s)")
"""Units that match BITS or SYMBOL keep their letter case: Mb is not MB, and mW is not MW."""
POWER_OF_TEN = re.compile(r"(?:10\^|1e)([0-9])|1(0{1,12})|((?:000){1,4})")
SURELY_A_UNIT = re.compile(r"[(\[]|(?<![a-z])(?:in|per)(?![a-z])|/", re.IGNORECASE)
"""The marks in a heading after which comes its unit, even if the word is not known."""
LONGEST_HEADING = 200


class Unit(NamedTuple):
    name: str = ""
    times: int = 1
    """The multiplier, such as 1000 for thousands."""

    def __str__(self) -> str:
        words = {1: "", 1000: "thousand", 10**6: "million", 10**9: "billion"}
        return f"{words.get(self.times, f'x{self.times}')} {self.name}".strip()

    @property
    def is_known(self) -> bool:
        return not self.name or self.name.lower() in NAMES or self.is_money

    @property
    def is_money(self) -> bool:
        return _is_currency(self.name)

    @property
    def is_rate(self) -> bool:
        return bool(RATES & set(self.name.split()))

    def ratio_to(self, other: "Unit") -> Fraction | None:
        """Return how many of `other` make one of this, or None. A nameless unit fits any."""
        times = Fraction(self.times, other.times)
        if self.name == other.name or not (self.name and other.name):
            return times
        if self.name not in MEASURES or other.name not in MEASURES:
            return None
        (kind, size), (other_kind, other_size) = MEASURES[self.name], MEASURES[other.name]
        return times * size / other_size if kind == other_kind else None


def unit_of_heading(heading: str) -> Unit | None:
    """Return the unit in a heading such as `Weight (g)`, `weight_kg` or `Cost in $ thousands`."""
    heading = heading[:LONGEST_HEADING].replace("(s)", "")
    title, *rest = SURELY_A_UNIT.split(heading, maxsplit=1)
    words = [word for word in _tokens(title) if is_unit_word(word)]
    words += (word for word in _tokens("".join(rest)) if _singular(word) not in FILLERS)
    return _unit(words) if words else None


@lru_cache(maxsize=1024)
def unit_of_number(around: str) -> Unit:
    """Return the unit in the text around a number, as `$` and `k` are in `$2k`."""
    return _unit(["million" if word == "M" else word for word in _tokens(around)])


@lru_cache(maxsize=1024)
def is_unit(text: str) -> bool:
    """Tell whether a text is a known unit and nothing else."""
    words = _tokens(text) if len(text) < LONGEST_HEADING else []
    return not text[:1].isdigit() and bool(words) and all(map(is_unit_word, words))


@lru_cache(maxsize=1024)
def is_unit_word(word: str) -> bool:
    return _name(word).lower() in NAMES or _is_currency(word) or _multiplier(word) is not None


def _tokens(text: str) -> list[str]:
    return TOKEN.findall(CAMEL_CASE.sub(" ", unicodedata.normalize("NFKC", text)))


def _unit(words: list[str]) -> Unit:
    is_money = any(_is_currency(_name(word)) for word in words)
    names, times = [], 1
    for word in words:
        if multiplier := _multiplier(word):
            times *= multiplier
        elif is_money and _name(word) in MULTIPLIERS_OF_MONEY:
            times *= MULTIPLIERS_OF_MONEY[_name(word)]
        else:
            names.append(_name(word))
    return Unit(" ".join(dict.fromkeys(names)), times)


def _multiplier(word: str) -> int | None:
    if power := POWER_OF_TEN.fullmatch(re.sub("[,. s]", "", word)):
        return int(10 ** (int(power[1]) if power[1] else len(power[2] or power[3])))
    return MULTIPLIERS.get(_singular(word))


def _name(word: str) -> str:
    if BITS.fullmatch(word) or (word.lower() not in NAMES and SYMBOL.fullmatch(word)):
        return word
    return NAMES.get(word.lower()) or NAMES.get(_singular(word)) or _singular(word)


def _singular(word: str) -> str:
    return word.lower().removesuffix("s") if len(word) > 2 else word.lower()


@lru_cache(maxsize=1024)
def _is_currency(name: str) -> bool:
    is_listed = any(name == spellings.split()[0] for spellings in CURRENCIES)
    return is_listed or bool(re.fullmatch(SIGN, name.upper()))
