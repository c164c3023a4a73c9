import numpy as np
import pytest
from numba import njit
from scipy.stats import chisquare

from vuelta.service.kernels.random import below, draw, seeded


@njit
def state_of(seed):
    return seeded(seed)


@njit
def next_word(rng):
    return draw(rng)


@njit
def rolls(rng, bound, count):
    return np.array([below(rng, bound) for _ in range(count)])


def test_seeding_is_splitmix64():
    assert state_of(1234567).tolist() == [
        6457827717110365317,
        3203168211198807973,
        9817491932198370423,
        4593380528125082431,
    ]


def test_drawing_is_xoshiro256_plus_plus():
    rng = np.array([1, 2, 3, 4], np.uint64)
    words = [next_word(rng) for _ in range(4)]
    assert words == [41943041, 58720359, 3588806011781223, 3591011842654386]


@pytest.mark.parametrize("seed", [0, 2**63 - 1])
def test_bounded_numbers_are_uniform(seed):
    counts = np.bincount(rolls(state_of(seed), 9, 90_000))
    assert len(counts) == 9
    assert chisquare(counts).pvalue > 0.001


def test_a_restored_generator_goes_on_alike():
    rng = state_of(7)
    rolls(rng, 10, 5)
    twin = np.array(rng.tolist(), np.uint64)
    assert rolls(twin, 2**32, 5).tolist() == rolls(rng, 2**32, 5).tolist()
