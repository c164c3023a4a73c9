"""Turning solutions into rows: their JSON, sort key, symmetry class and properties.

A sort key is bytes that sort in the same order as the solutions. A class key is the least sort key
among a solution's rotations and reflections. In a key, an integer is one byte if small, else nine:

    negative: 00 xxxxxxxx        0 to 253: 01 to fe        larger: ff xxxxxxxx

Nearly all solutions hold only small integers, and NumPy then encodes a whole block at once. For a
million sudokus that takes half a second, where `json` takes 19 s. Keys are 60 times as quick too.
"""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from hashlib import blake2b
from itertools import compress, repeat

import numpy as np

from ...compact_json import compact
from ...contract.blocks import as_solution, block_of, entries_of, has_rows
from ...contract.problem import Params, Problem
from ...contract.tree import Block, Solution
from ...sequences import rows_of
from ..records import SolutionRow

LARGEST_SMALL = 253
DIGITS = np.arange(LARGEST_SMALL + 1).astype("S3").view(np.uint8).reshape(-1, 3)
KEY_BYTES = 200
"""The longest key, since an index has a limit. A longer one is cut, and ends in a hash of the
whole."""
HASH_BYTES = 16
SHAPE_MARK = b"\0\0"
"""The bytes before the lengths of a solution's rows. They sort before any integer's."""


def encode(
    problem: Problem,
    params: Params,
    block: Block,
    instances: Iterable[int],
    *,
    shaped: bool = False,
) -> list[SolutionRow]:
    """Make a row of each solution. With `shaped`, a solution's key ends in its rows' lengths."""
    small, images = _is_small(block), list(problem.images(params, block))
    keys = _keys([block], small, shaped)
    classes = _keys(images, _is_small(images[0]), shaped) if images else repeat(None)
    texts = _small_texts(block) if small else map(compact, block.tolist())
    properties = _property_lists(problem, params, block)
    return rows_of(SolutionRow, instances, repeat(0), keys, classes, texts, properties)


def encode_best(
    problem: Problem, config: Params, best: Solution, key: tuple[int, int]
) -> SolutionRow:
    """Make the row of a solved run. `key` is its configuration's number and its seed."""
    try:
        block = block_of([as_solution(best)])
    except TypeError:  # Such as real numbers.
        row = SolutionRow(key[0], 0, key_of_text(compact(best)), None, compact(best), "")
    else:
        (row,) = encode(problem, config, block, key[:1])
    class_key = row.class_key or row.sort_key  # Many seeds reach the same solution.
    return row._replace(seed=key[1], class_key=class_key)


def key_of_text(text: str) -> bytes:
    """Return the sort key of a solution that is not integers. Its seed alone then orders it."""
    return blake2b(text.encode(), digest_size=HASH_BYTES).digest()


def _is_small(block: Block) -> bool:
    is_regular = block.size and block.ndim > 1
    return bool(is_regular and block.min() >= 0 and block.max() <= LARGEST_SMALL)


def _keys(images: Sequence[Block], small: bool, shaped: bool) -> list[bytes]:
    """Return, for each solution, the least key among its images."""
    if small:
        shape = _shape_key(images[0][0].tolist()) if shaped else b""
        if images[0][0].size + len(shape) <= KEY_BYTES:
            keys = _least_small_keys(images)
            return [key + shape for key in keys] if shape else keys
    by_solution = zip(*(image.tolist() for image in images), strict=True)
    return [_key(min(each, key=entries_of), shaped) for each in by_solution]


def _key(solution: Solution, shaped: bool) -> bytes:
    shape = _shape_key(solution) if shaped else b""
    return _shorten(b"".join(map(number_key, entries_of(solution))) + shape)


def _shape_key(solution: Solution) -> bytes:
    lengths = map(len, solution)
    return SHAPE_MARK + b"".join(map(number_key, lengths)) if has_rows(solution) else b""


def _small_texts(block: Block) -> list[str]:
    """Write the JSON of a whole block at once.

    A pattern has the punctuation, and room for the digits of the longest number. The digits are
    copied in, and the unused bytes dropped.
    """
    width = len(str(block.max()))
    pattern = compact(np.zeros(block.shape[1:], int).tolist()).replace("0", "\0" * width) + "\n"
    texts = np.tile(np.frombuffer(pattern.encode(), np.uint8), (len(block), 1))
    digits = DIGITS[:, :width].take(block.reshape(len(block), -1), axis=0)
    texts[:, np.flatnonzero(texts[0] == 0)] = digits.reshape(len(block), -1)
    joined = texts.tobytes()
    return (joined.replace(b"\0", b"") if width > 1 else joined).decode().split("\n")[:-1]


def _least_small_keys(images: Sequence[Block]) -> list[bytes]:
    size = images[0][0].size
    flat = (
        np.ascontiguousarray(image, np.uint8).reshape(-1, size) + np.uint8(1) for image in images
    )
    least, *others = (each.view(f"S{size}").ravel() for each in flat)
    for keys in others:
        np.copyto(least, keys, where=keys < least)
    found: list[bytes] = least.tolist()
    return found


@lru_cache(4096)
def number_key(number: int) -> bytes:
    if 0 <= number <= LARGEST_SMALL:
        return bytes([number + 1])
    return (b"\0" if number < 0 else b"\xff") + number.to_bytes(8, signed=True)


def _shorten(key: bytes) -> bytes:
    if len(key) <= KEY_BYTES:
        return key
    return key[: KEY_BYTES - HASH_BYTES] + blake2b(key, digest_size=HASH_BYTES).digest()


def _property_lists(problem: Problem, params: Params, block: Block) -> Iterable[str]:
    properties = problem.properties(params, block)
    tag = cache(lambda held: ",".join(compress(properties, held)))
    flags = zip(*(each.tolist() for each in properties.values()), strict=True)
    return map(tag, flags) if properties else repeat("")
