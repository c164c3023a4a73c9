"""Turning solutions into rows: their JSON, sort key, symmetry class and properties.

A sort key is bytes that sort in the same order as the solutions. A class key is the least sort key
among a solution's rotations and reflections. In a key, an integer is one byte if small, else nine:

    negative: 00 xxxxxxxx        0 to 253: 01 to fe        larger: ff xxxxxxxx

Nearly all solutions hold only small integers, and NumPy then encodes a whole block at once.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from hashlib import blake2b
from itertools import compress, product, repeat

import numpy as np

from ..compact_json import compact
from ..problems.contract.problem import Params, Problem
from ..problems.contract.tree import Block
from .records import SolutionRow

LARGEST_SMALL = 253
DIGITS = np.arange(LARGEST_SMALL + 1).astype("S3")
KEY_BYTES = 200
"""An index cannot hold a key of any length. A longer one ends in a digest of the whole."""
DIGEST_BYTES = 16


def encode(
    problem: Problem, params: Params, block: Block, instances: Iterable[int]
) -> list[SolutionRow]:
    small = bool(block.size and block.min() >= 0 and block.max() <= LARGEST_SMALL)
    least_keys = _least_small_keys if small and block[0].size <= KEY_BYTES else _least_keys
    images = list(problem.images(params, block))
    classes = least_keys(images) if images else repeat(None)
    texts = _small_texts(block) if small else map(compact, block.tolist())
    properties = _property_lists(problem, params, block)
    return list(
        map(SolutionRow, instances, repeat(0), least_keys([block]), classes, texts, properties)
    )


def _small_texts(block: Block) -> list[str]:
    """The JSON of a whole block at once. Each number gets three bytes, and the punctuation after it
    three more; then the unused bytes are dropped."""
    cells = np.empty((*block.shape, 2), "S3")
    cells[..., 0], cells[..., 1] = DIGITS[block], b","
    cells[..., -1, 1] = b"],["
    opening, closing = ("[", "]") if block.ndim == 2 else ("[[", "]]")
    cells.reshape(len(block), -1)[:, -1] = b"\n"
    lines = cells.tobytes().translate(None, b"\0").decode().splitlines()
    return [f"{opening}{line}{closing}" for line in lines]


def _least_small_keys(images: Sequence[Block]) -> list[bytes]:
    flat = (
        np.array(image.reshape(len(image), -1), np.uint8, order="C") + np.uint8(1)
        for image in images
    )
    keys = (each.view(f"S{each.shape[1]}").ravel() for each in flat)
    least: list[bytes] = reduce(lambda a, b: np.where(b < a, b, a), keys).tolist()
    return least


def _least_keys(images: Sequence[Block]) -> list[bytes]:
    flat = [image.reshape(len(image), image.size // len(image)).tolist() for image in images]
    return [_shorten(b"".join(map(number_key, min(rows)))) for rows in zip(*flat, strict=True)]


@lru_cache(4096)
def number_key(number: int) -> bytes:
    if 0 <= number <= LARGEST_SMALL:
        return bytes([number + 1])
    return (b"\0" if number < 0 else b"\xff") + number.to_bytes(8, signed=True)


def _shorten(key: bytes) -> bytes:
    if len(key) <= KEY_BYTES:
        return key
    return key[: KEY_BYTES - DIGEST_BYTES] + blake2b(key, digest_size=DIGEST_BYTES).digest()


def _property_lists(problem: Problem, params: Params, block: Block) -> Iterable[str]:
    properties = problem.properties(params, block)
    choices = product((False, True), repeat=len(properties))
    tags = {held: ",".join(compress(properties, held)) for held in choices}
    flags = zip(*(each.tolist() for each in properties.values()), strict=True)
    return map(tags.__getitem__, flags) if properties else repeat("")
