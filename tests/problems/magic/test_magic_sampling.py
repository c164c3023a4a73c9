from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, permutations, product
from math import sqrt

import numpy as np
import pytest

from vuelta.service.problems.magic.sampling import sampler as sampling
from vuelta.service.problems.magic.sampling.columns import add_column, new_column_table
from vuelta.service.problems.magic.sampling.diagonals import BATCH, count_diagonals, paths_of
from vuelta.service.problems.magic.sampling.rows import add_row, new_row_table
from vuelta.service.problems.magic.sampling.sampler import SeriesSampler, empty_square, next_level
from vuelta.service.problems.magic.square import magic_sum, shuffle_count

# Order 6 is Mino's count, and orders 7 and 8 are Trump's estimates.
DISTINCT = {5: 275_305_224, 6: 17_753_889_197_660_635_632, 7: 3.79809e34, 8: 5.2225e54}
LAST_SEED = 2**63 - 1
SAMPLES_OF_LAST_SEED = {
    5: 2251127760.0,
    6: 1.4400182404348774e20,
    7: 3.0466029831010535e35,
    8: 4.201343378618468e55,
}


def with_lines(order, lines):
    """Make some partial squares with this many lines, of which the rows come first."""
    squares = empty_square(order)
    for level in range(lines):
        add_line, table = (
            (add_row, new_row_table) if level < order - 1 else (add_column, new_column_table)
        )
        arguments = squares, order, level % (order - 1), table(order)
        children = add_line(*arguments, 0, 1, squares[:0])
        squares = next_level(add_line, *arguments, 0, max(1, children // 100))
    return squares


def grids(squares, order):
    return squares[:, : order * order].reshape(-1, order, order).astype(int)


def test_order_4_is_exact():
    assert [SeriesSampler(4).sample(seed) for seed in (0, 1, LAST_SEED)] == [7040] * 3


@pytest.mark.parametrize(("order", "count"), [(5, 30), (6, 30), (7, 20), (8, 12)])
def test_the_interval_is_narrow_and_holds_the_published_value(order, count):
    sampler = SeriesSampler(order)
    ratios = np.array([sampler.sample(seed) for seed in range(count)]) / (8.0 * DISTINCT[order])
    assert ratios.std(ddof=1) < 0.05
    assert abs(ratios.mean() - 1) < 3 * ratios.std(ddof=1) / sqrt(count)


def test_the_mean_over_all_starts_is_exact(monkeypatch):
    strides = (3, 1, 2), (2, 5, 2)
    every_start = list(product(*map(range, strides[0] + strides[1])))
    monkeypatch.setitem(sampling.STRIDES, 4, strides)
    monkeypatch.setattr(sampling, "draw_starts", lambda seed, _: every_start[seed])
    samples = [SeriesSampler(4).sample(seed) for seed in range(len(every_start))]
    assert len(set(samples)) > 1
    assert sum(samples) == 7040 * len(samples)


def test_starts_take_every_value_below_the_stride():
    strides = np.array([1, 3, 4], dtype=np.uint64)
    drawn = {tuple(sampling.draw_starts(seed, strides)) for seed in range(200)}
    assert drawn == set(product(range(1), range(3), range(4)))


@pytest.mark.parametrize("order", SAMPLES_OF_LAST_SEED)
def test_a_seed_gives_the_same_sample_on_any_processor(order):
    assert SeriesSampler(order).sample(LAST_SEED) == SAMPLES_OF_LAST_SEED[order]


def test_threads_can_share_a_sampler():
    sampler = SeriesSampler(6)
    alone = [sampler.sample(seed) for seed in range(4)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(sampler.sample, [3, 2, 1, 0])) == alone[::-1]
    assert len(set(alone)) == 4


def test_a_level_that_overflows_loses_nothing(monkeypatch):
    monkeypatch.setattr(sampling, "USUAL_ROOM", 10)
    assert SeriesSampler(4).sample(0) == 7040


@pytest.mark.parametrize("order", [5, 6, 7, 8])
def test_the_last_row_is_added_in_every_way(order):
    row, parents = order - 2, with_lines(order, order - 2)[:3]
    expected = [
        [first, *others]
        for first, *spare in (grid[row:].ravel().tolist() for grid in grids(parents, order))
        for others in combinations(spare, order - 1)
        if first + sum(others) == magic_sum(order)
    ]
    children = next_level(add_row, parents, order, row, new_row_table(order), 0, 1)
    assert sorted(grids(children, order)[:, row].tolist()) == sorted(expected) != []


@pytest.mark.parametrize("order", [5, 6, 7, 8])
def test_a_column_is_added_in_every_way(order):
    column, parents = order - 3, with_lines(order, 2 * order - 4)[:3]
    expected = [
        [grid[0, column], *others]
        for grid in grids(parents, order)
        for others in product(*grid[1:, column:].tolist())
        if grid[0, column] + sum(others) == magic_sum(order)
    ]
    children = next_level(add_column, parents, order, column, new_column_table(order), 0, 1)
    assert grids(children, order)[:, :, column].tolist() == expected != []


@pytest.mark.parametrize("order", [5, 6, 7, 8])
def test_finished_squares_have_every_number_and_magic_rows_and_columns(order):
    squares = grids(with_lines(order, 2 * order - 2), order)
    assert (np.sort(squares.reshape(len(squares), -1)) == np.arange(1, order * order + 1)).all()
    assert set(squares.sum(axis=1).flat) == set(squares.sum(axis=2).flat) == {magic_sum(order)}


def test_diagonals_agree_with_trying_every_order_of_rows_and_columns():
    squares = np.resize(with_lines(5, 8), (BATCH + 7, 64))
    orders = np.array(list(permutations(range(5))))
    sums = grids(squares, 5)[:, orders[:, None], orders[None]].sum(axis=-1)
    mirrored = grids(squares, 5)[:, orders[:, None], orders[None, :, ::-1]].sum(axis=-1)
    magic = ((sums == 65) & (mirrored == 65)).sum()
    assert count_diagonals(squares, 5, paths_of(5)) * shuffle_count(5) // 2 == magic > 0
    assert count_diagonals(squares[:0], 5, paths_of(5)) == 0
