"""Solutions as rows: their text, their place in the order, their class and their properties."""

import json
from collections.abc import Iterable
from hashlib import blake2b
from itertools import compress, repeat

import numpy as np

from ..problems.problem import Params, Problem
from ..problems.tree import Block
from .records import SolutionRow

LARGEST_SMALL = 253
KEY_BYTES = 200
"""An index cannot hold a key of any length. A longer one ends in a digest of the whole."""
DIGEST_BYTES = 16

solution_text = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def encode(
    problem: Problem, params: Params, block: Block, instances: Iterable[int]
) -> list[SolutionRow]:
    keys = _keys(block)
    images = [_keys(image) for image in problem.images(params, block)]
    classes = map(_shorten, map(min, keys, *images)) if images else repeat(None)
    properties = problem.properties(params, block)
    held = zip(*(flags.tolist() for flags in properties.values()), strict=True)
    tags = (",".join(compress(properties, row)) for row in held) if properties else repeat("")
    texts = map(solution_text, block.tolist())
    return list(map(SolutionRow, instances, repeat(0), map(_shorten, keys), classes, texts, tags))


def _keys(block: Block) -> list[bytes]:
    """Bytes that sort as the solutions do. An integer is one byte if it is small, else nine:

    negative: 00 xxxxxxxx    0..253: 01..fe    larger: ff xxxxxxxx
    """
    flat = block.reshape(len(block), block.size // len(block))
    if flat.size and flat.min() >= 0 and flat.max() <= LARGEST_SMALL:
        small = np.ascontiguousarray(flat, dtype=np.uint8) + np.uint8(1)
        keys: list[bytes] = small.view(f"S{flat.shape[1]}").ravel().tolist()
        return keys
    return [b"".join(map(_key, row)) for row in flat.tolist()]


def _key(number: int) -> bytes:
    if 0 <= number <= LARGEST_SMALL:
        return bytes([number + 1])
    return (b"\0" if number < 0 else b"\xff") + number.to_bytes(8, signed=True)


def _shorten(key: bytes) -> bytes:
    if len(key) <= KEY_BYTES:
        return key
    return key[: KEY_BYTES - DIGEST_BYTES] + blake2b(key, digest_size=DIGEST_BYTES).digest()
