"""Turning solutions into rows: their JSON, sort key, symmetry class and properties.

A sort key is bytes that sort in the same order as the solutions. A class key is the least sort key
among a solution's rotations and reflections. In a key, an integer is one byte if small, else nine:

    negative: 00 xxxxxxxx        0 to 253: 01 to fe        larger: ff xxxxxxxx

Nearly all solutions hold only small integers, and NumPy then encodes a whole block at once, which
is 40 to 60 times as quick as Python.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...compact_json import compact
from ...contract.blocks import as_solution, block_of, entries_of, has_rows, shape_of
from ...contract.problem import Params, Problem
from ...contract.tree import Block, Solution
from ..records import DIGIT_GRID_SIDE, EncodedBlock, SolutionRow, Strings

LARGEST_SMALL = 253
DIGITS = np.arange(LARGEST_SMALL + 1).astype("S3").view(np.uint8).reshape(-1, 3)
KEY_BYTES = 200
"""The longest key, since an index has a limit. A longer one is cut, and ends in a hash of the
whole."""
HASH_BYTES = 16
SHAPE_MARK = b"\0\0"
"""The bytes before the lengths of a solution's rows. They sort before any integer's."""
KEY_SEPARATOR = "ÿ"
"""What a database puts between keys as it joins them: SQLite is quickest with a text."""
BOOLEANS = {bool, np.bool_}


class KeyLayout(NamedTuple):
    """How a solution of small integers lies in its sort key, so that it can be read from there."""

    shape: tuple[int, ...]
    ending: bytes
    """What follows the entries."""

    @classmethod
    def of(cls, key: bytes, solution: Solution) -> Self | None:
        """Return the layout of this solution's key, or None if the key does not give it back."""
        lengths = shape_of(solution)
        shape = (lengths,) if isinstance(lengths, int) else (len(lengths), lengths[0])
        layout = cls(shape, key[prod(shape) :])
        block = layout.decode(key, 1) if prod(shape) and len(key) < KEY_BYTES else None
        is_whole = block is not None and block[0].tolist() == solution
        return layout if is_whole and layout.ending in (b"", _shape_key(solution)) else None

    @property
    def length(self) -> int:
        return prod(self.shape) + len(self.ending)

    def decode(self, keys: bytes, count: int) -> NDArray[np.uint8] | None:
        """Read so many keys that KEY_SEPARATOR joins. Return None unless all have this layout.

        No entry may be as high as the separator, so each separator is where it seems to be.
        """
        size, after = prod(self.shape), self.ending + KEY_SEPARATOR.encode()
        if len(joined := keys + KEY_SEPARATOR.encode()) != count * (size + len(after)):
            return None
        rows = (np.frombuffer(joined, np.uint8) - np.uint8(1)).reshape(count, -1)
        for at, byte in enumerate(after, size):
            if (rows[:, at] != (byte - 1) % 256).any():
                return None
            rows[:, at] = 0
        is_low = max(int(rows.max()) + 1, *self.ending, 0) < min(KEY_SEPARATOR.encode())
        return rows[:, :size].reshape(count, *self.shape) if is_low else None


def encode(
    problem: Problem,
    params: Params,
    block: Block,
    instances: ArrayLike = 0,
    *,
    shaped: bool = False,
    omit_digit_grids: bool = False,
) -> EncodedBlock:
    """Make a row of each solution. `instances` has a number for each, or one for all.

    With `shaped`, a solution's key ends in its rows' lengths. With `omit_digit_grids`, the text of
    a digit grid is left empty.
    """
    small, images = _is_small(block), list(problem.images(params, block))
    answers = problem.properties(params, block)
    if omit_digit_grids and _is_digit_grid(block):
        texts: Strings = np.zeros(len(block), "S1")
    elif small:
        texts = small_texts(block)
    else:
        texts = _as_objects(compact(each).encode() for each in block.tolist())
    return EncodedBlock(
        np.full(len(block), instances, np.int64),
        _keys([block], small, shaped),
        _keys(images, _is_small(images[0]), shaped) if images else None,
        texts,
        _property_lists(answers, len(block)),
        _property_values(answers, len(block)),
    )


def encode_best(
    problem: Problem, config: Params, best: Solution, key: tuple[int, int]
) -> SolutionRow:
    """Make the row of a solved run. `key` is its configuration's number and its seed."""
    try:
        block = block_of([as_solution(best)])
    except TypeError:  # Such as real numbers.
        row = SolutionRow(key[0], 0, key_of_text(compact(best)), None, compact(best), "")
    else:
        (row,) = encode(problem, config, block, key[0]).rows()
    class_key = row.class_key or row.sort_key  # Many seeds reach the same solution.
    return row._replace(seed=key[1], class_key=class_key)


def key_of_text(text: str) -> bytes:
    """Return the sort key of a solution that is not integers. Its seed alone then orders it."""
    return blake2b(text.encode(), digest_size=HASH_BYTES).digest()


def texts_of_digit_grids(keys: Sequence[bytes]) -> list[str]:
    """Write the JSON of digit grids, given their sort keys."""
    side = DIGIT_GRID_SIDE
    entries = np.array(keys, f"S{side * side}").view(np.uint8) - np.uint8(1)
    grids = np.minimum(entries, LARGEST_SMALL).reshape(-1, side, side)  # A key may be damaged.
    return list(map(bytes.decode, small_texts(grids).tolist()))


def _is_small(block: Block) -> bool:
    is_regular = block.size and block.ndim > 1
    return bool(is_regular and block.min() >= 0 and block.max() <= LARGEST_SMALL)


def _is_digit_grid(block: Block) -> bool:
    side = DIGIT_GRID_SIDE
    return block.shape[1:] == (side, side) and bool(block.min() >= 1 and block.max() <= side)


def _as_objects(strings: Iterable[bytes]) -> Strings:
    return np.fromiter(strings, object)


def _keys(images: Sequence[Block], small: bool, shaped: bool) -> Strings:
    """Return, for each solution, the least key among its images."""
    if small:
        shape = _shape_key(images[0][0].tolist()) if shaped else b""
        if (size := images[0][0].size + len(shape)) <= KEY_BYTES:
            keys = _least_small_keys(images)
            return np.strings.add(keys, shape).astype(f"S{size}") if shape else keys
    by_solution = zip(*(image.tolist() for image in images), strict=True)
    return _as_objects(_key(min(each, key=entries_of), shaped) for each in by_solution)


def _key(solution: Solution, shaped: bool) -> bytes:
    shape = _shape_key(solution) if shaped else b""
    return _shorten(b"".join(map(number_key, entries_of(solution))) + shape)


def _shape_key(solution: Solution) -> bytes:
    lengths = map(len, solution)
    return SHAPE_MARK + b"".join(map(number_key, lengths)) if has_rows(solution) else b""


def small_texts(block: Block) -> Strings:
    """Write the JSON of a whole block at once.

    A pattern has the punctuation, and room for the digits of the longest number. The digits are
    copied in, and the unused bytes dropped.
    """
    width = len(str(block.max()))
    pattern = compact(np.zeros(block.shape[1:], int).tolist()).replace("0", "\0" * width) + "\n"
    texts = np.tile(np.frombuffer(pattern.encode(), np.uint8), (len(block), 1))
    digits = DIGITS[:, :width].take(block.reshape(len(block), -1), axis=0)
    texts[:, np.flatnonzero(texts[0] == 0)] = digits.reshape(len(block), -1)
    return np.array(texts.tobytes().translate(None, b"\0").splitlines())


def _least_small_keys(images: Sequence[Block]) -> Strings:
    """Return the least key among each solution's images.

    An image whose first entry is not the least cannot win, so most are never copied.
    """
    if len(images) == 1:
        return _small_keys(images[0])
    firsts = [image[:, 0, 0] if image.ndim == 3 else image[:, 0] for image in images]
    size, least_first = images[0][0].size, np.minimum.reduce(firsts)
    least = np.full(len(least_first), b"\xff", f"S{size}")
    for image, first in zip(images, firsts, strict=True):
        rivals = np.flatnonzero(first == least_first)
        keys = _small_keys(image[rivals])
        is_less = keys < least[rivals]
        least[rivals[is_less]] = keys[is_less]
    return least


def _small_keys(block: Block) -> Strings:
    size = int(np.prod(block.shape[1:]))
    entries = np.ascontiguousarray(block, np.uint8).reshape(-1, size)
    return (entries + np.uint8(1)).view(f"S{size}").ravel()


@lru_cache(4096)
def number_key(number: int) -> bytes:
    if 0 <= number <= LARGEST_SMALL:
        return bytes([number + 1])
    return (b"\0" if number < 0 else b"\xff") + number.to_bytes(8, signed=True)


def _shorten(key: bytes) -> bytes:
    if len(key) <= KEY_BYTES:
        return key
    return key[: KEY_BYTES - HASH_BYTES] + blake2b(key, digest_size=HASH_BYTES).digest()


def _property_lists(answers: Mapping[str, NDArray[Any]], size: int) -> Strings:
    """Return the names of each solution's true properties, joined by commas."""
    lists: Strings = np.zeros(size, "S1")
    for name, each in answers.items():
        holds = each if each.dtype == bool else np.fromiter(map(bool, each), np.bool_)
        if holds.any():
            lists = np.strings.add(lists, np.where(holds, f"{name},".encode(), b""))
    return np.strings.rstrip(lists, b",")


def _property_values(answers: Mapping[str, NDArray[Any]], size: int) -> "Strings | None":
    """Return, for each solution, the JSON of those properties that are not Boolean.

    Return None unless the problem is a plug-in with properties, whose answers are objects.
    """
    if all(each.dtype == bool for each in answers.values()):
        return None
    others = {name: each for name, each in answers.items() if not {*map(type, each)} <= BOOLEANS}
    if not others:
        return np.full(size, b"{}")
    rows = list(zip(*(map(property_value, each) for each in others.values()), strict=True))
    texts = {}
    for key, row in dict(zip(keys := list(map(repr, rows)), rows, strict=True)).items():
        pairs = zip(others, row, strict=True)
        texts[key] = compact({name: value for name, value in pairs if type(value) is not bool})
    return np.array([texts[key] for key in keys], "S")


def property_value(answer: Any) -> bool | int | float | str | None:
    """Return what a property has given as plain JSON. A text says why it cannot be worked with."""
    if answer is None or type(answer) in BOOLEANS:
        return None if answer is None else bool(answer)
    if isinstance(answer, int | np.integer):
        return int(answer) if -(2**63) <= answer < 2**63 else "an integer past 64 bits"
    if isinstance(answer, float | np.floating):
        return float(answer) if np.isfinite(answer) else "a number that is not finite"
    return f"a value of the type {type(answer).__name__}"
