"""Copies a state before each move, in the quickest way that its types allow.

`deepcopy` gives the same copies, but makes a plain search take 2.3 to 3.3 times as long, on the
examples of Langford pairs, Golomb rulers and Costas arrays without `undo`.
"""

import marshal
import pickle
import struct
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

ATOMS = {int, float, bool, str, bytes, type(None), range}
CONTAINERS = {list, tuple, set, frozenset, dict, bytearray}

Copier = Callable[[Any], Callable[[], Any]]
"""A function that takes a state, and returns a function that makes a fresh copy at each call."""


def copier_for(root: Any) -> Copier:
    if type(root) is list and _is_immutable(tuple(root)):
        return _for_integers(len(root)) if set(map(type, root)) == {int} else _of_list
    if _is_immutable(root):
        return _of_immutable
    if type(root) is np.ndarray and root.dtype != object:
        return lambda state: state.copy if type(state) is np.ndarray else _of_anything(state)
    return _of_plain_data if _is_plain_data(root, set()) else _of_anything


def _for_integers(length: int) -> Copier:
    """Return the copier for a list of integers. Packing is the quickest test that it still is one.

    With `_of_list` alone, the example of Langford pairs takes 1.08 times as long.
    """
    pack = struct.Struct(f"{length}q").pack

    def copier(state: Any) -> Callable[[], Any]:
        if type(state) is list and len(state) == length:
            try:
                pack(*state)
            except struct.error:
                return _of_list(state)
            return state.copy
        return _of_list(state)

    return copier


def _of_list(state: Any) -> Callable[[], Any]:
    if type(state) is not list:
        return _of_anything(state)
    is_flat = ATOMS.issuperset(map(type, state)) or _is_still_immutable(tuple(state))
    return state.copy if is_flat else _of_plain_data(state)


def _of_immutable(state: Any) -> Callable[[], Any]:
    return repeat(state).__next__ if _is_still_immutable(state) else _of_plain_data(state)


def _is_still_immutable(value: Any) -> bool:
    """Tell, in two quick calls, whether no move has added something that can change."""
    try:
        hash(value)  # Refuses lists, sets and dictionaries.
        marshal.dumps(value)  # Refuses objects of any class that is not built in.
    except (TypeError, ValueError):
        return False
    return True


def _of_plain_data(state: Any) -> Callable[[], Any]:
    try:
        return partial(pickle.loads, pickle.dumps(state, pickle.HIGHEST_PROTOCOL))
    except Exception:  # A move has added an object that cannot be pickled.
        return _of_anything(state)


def _of_anything(state: Any) -> Callable[[], Any]:
    return partial(deepcopy, state)


def _is_immutable(value: Any) -> bool:
    """Tell whether a value can be shared. A frozenset is copied, which may reorder its members."""
    return type(value) in ATOMS or (type(value) is tuple and all(map(_is_immutable, value)))


def _is_plain_data(value: Any, seen: set[int]) -> bool:
    if type(value) in ATOMS or id(value) in seen:
        return True
    if type(value) not in CONTAINERS:
        return False
    seen.add(id(value))
    members = [*value, *value.values()] if type(value) is dict else value
    return all(_is_plain_data(each, seen) for each in members)
