"""`random.Random` for compiled code: a seed gives the very numbers that it gives in Python.

Numba has the functions of the module `random`, but no object to pass around, and it seeds them in
another way. The generator is Matsumoto and Nishimura's Mersenne Twister.
"""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from numba import from_dtype, types
from numba.extending import (
    intrinsic,
    models,
    overload,
    overload_method,
    register_model,
)
from numpy.typing import NDArray

from ...kernels.decorators import inline
from . import overflow  # noqa: F401  It gives Numba `int.bit_length`.

WORDS, REACH = 624, 397
WORD = 2**32 - 1
STATE = np.dtype(
    [
        ("words", np.uint32, WORDS),
        ("used", np.int64),
        ("spare", np.float64),  # `gauss` makes two numbers at a time. NaN means that none is left.
    ]
)
SMALL_POPULATION = 21
"""Up to about this size, Python's `sample` draws from a shrinking copy, and else draws again."""


def _words_before_seeding() -> NDArray[np.uint32]:
    words = [19_650_218]
    for at in range(1, WORDS):
        words.append((1_812_433_253 * (words[-1] ^ words[-1] >> 30) + at) & WORD)
    return np.array(words, np.uint32)


UNSEEDED = _words_before_seeding()


def new_state() -> NDArray[Any]:
    return np.zeros(1, STATE)


class RandomType(types.Type):  # type: ignore[misc]
    """The type of a generator, which is a pointer to a record of `STATE`."""

    def __init__(self) -> None:
        super().__init__("Random")


register_model(RandomType)(models.OpaqueModel)


def _recast(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.bitcast(values[0], context.get_value_type(signature.return_type))


@intrinsic  # type: ignore[untyped-decorator]
def _as_random(typing_context: Any, state: Any) -> Any:
    return RandomType()(state), _recast


@intrinsic  # type: ignore[untyped-decorator]
def _state_of(typing_context: Any, rng: Any) -> Any:
    return from_dtype(STATE)(rng), _recast


@inline
def seeded(states: NDArray[Any], seed: int) -> Any:
    """Return `random.Random(seed)`, for a seed below 2^63. It lives in `new_state()`."""
    state = states[0]
    words, low, high = state["words"], seed & WORD, seed >> 32
    for at in range(WORDS):
        words[at] = UNSEEDED[at]
    at, last = 1, np.int64(words[0])
    for step in range(2 * WORDS - 1):
        spread = last ^ last >> 30
        if step < WORDS:
            last = (words[at] ^ spread * 1_664_525) + (high + 1 if high and step % 2 else low)
        else:
            last = (words[at] ^ spread * 1_566_083_941) - at
        words[at] = last = last & WORD
        at = at + 1 if at + 1 < WORDS else 1
    words[0], state["used"], state["spare"] = 2**31, WORDS, np.nan
    return _as_random(state)


@inline
def _next_word(rng: Any) -> int:
    state = _state_of(rng)
    if state["used"] == WORDS:
        _twist(state["words"])
        state["used"] = 0
    word = np.int64(state["words"][np.uint64(state["used"])])
    state["used"] += 1
    word ^= word >> 11
    word ^= word << 7 & 0x9D2C5680
    word ^= word << 15 & 0xEFC60000
    return int(word ^ word >> 18)


@inline
def _twist(words: NDArray[np.uint32]) -> None:
    # One loop with remainders would be shorter, but could not use vector instructions.
    for at in range(WORDS - REACH):
        words[at] = _twisted(words[at], words[at + 1], words[at + REACH])
    for at in range(WORDS - REACH, WORDS - 1):
        words[at] = _twisted(words[at], words[at + 1], words[at - (WORDS - REACH)])
    words[WORDS - 1] = _twisted(words[WORDS - 1], words[0], words[REACH - 1])


@inline
def _twisted(own: Any, following: Any, far: Any) -> Any:
    joined = own & 2**31 | following & 2**31 - 1
    return far ^ joined >> 1 ^ (joined & 1) * 0x9908B0DF


@inline
def _below(rng: Any, bound: int) -> int:
    if bound <= 0:
        raise ValueError("there is nothing to choose from")
    bits = bound.bit_length()
    drawn: int = rng.getrandbits(bits)
    while drawn >= bound:
        drawn = rng.getrandbits(bits)
    return drawn


def _member(population: Any, at: Any) -> Any:
    """Return `population[at]`, which Numba cannot do for a range. Only compiled code calls it."""
    raise NotImplementedError


@overload(_member)  # type: ignore[untyped-decorator]
def _member_of(population: Any, at: Any) -> Any:
    def of_range(population: Any, at: Any) -> Any:
        return population.start + at * population.step

    def of_sequence(population: Any, at: Any) -> Any:
        return population[at]

    return of_range if isinstance(population, types.RangeType) else of_sequence


def _method(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function the method of that name. Its first parameter is the generator."""
    choose = wraps(function)(lambda *arguments, **named: function)
    overload_method(RandomType, function.__name__, jit_options={"forceinline": True})(choose)
    return function


@_method
def getrandbits(rng: Any, k: int) -> int:
    if not 0 < k < 64:
        raise ValueError("compiled code draws from 1 to 63 bits")
    if k <= 32:
        return _next_word(rng) >> (32 - k)
    low = _next_word(rng)
    high = _next_word(rng) >> (64 - k)
    return low | (high << 32)


@_method
def random(rng: Any) -> float:
    return ((_next_word(rng) >> 5) * 2**26 + (_next_word(rng) >> 6)) * 2.0**-53


@_method
def uniform(rng: Any, a: float, b: float) -> float:
    return float(a + (b - a) * rng.random())


@_method
def randrange(rng: Any, start: int, stop: int | None = None) -> int:
    if stop is None:
        return _below(rng, start)
    return start + _below(rng, stop - start)


@_method
def randint(rng: Any, a: int, b: int) -> int:
    return a + _below(rng, b - a + 1)


@_method
def choice(rng: Any, seq: Any) -> Any:
    return _member(seq, _below(rng, len(seq)))


@_method
def shuffle(rng: Any, x: Any) -> None:
    for last in range(len(x) - 1, 0, -1):
        other = _below(rng, last + 1)
        x[last], x[other] = x[other], x[last]


@_method
def sample(rng: Any, population: Any, k: int) -> Any:
    size, room = len(population), 4
    if not 0 <= k <= size:
        raise ValueError("a sample cannot be larger than its population")
    while room < 3 * k:
        room *= 4
    places = np.empty(k, np.int64)
    if size <= SMALL_POPULATION + (room if k > 5 else 0):
        left = np.arange(size)
        for drawn in range(k):
            at = _below(rng, size - drawn)
            places[drawn], left[at] = left[at], left[size - drawn - 1]
    else:
        for drawn in range(k):
            at = _below(rng, size)
            while at in places[:drawn]:
                at = _below(rng, size)
            places[drawn] = at
    return [_member(population, at) for at in places]


@_method
def gauss(rng: Any, mu: float = 0.0, sigma: float = 1.0) -> float:
    state = _state_of(rng)
    deviation, state["spare"] = state["spare"], np.nan
    if math.isnan(deviation):
        angle = rng.random() * math.tau
        radius = math.sqrt(-2.0 * math.log(1.0 - rng.random()))
        deviation, state["spare"] = math.cos(angle) * radius, math.sin(angle) * radius
    return float(mu + deviation * sigma)
