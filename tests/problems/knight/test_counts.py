from collections import Counter
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.problems.knight import brute
from tests.problems.searching import build, solve
from vuelta.service.contract.tree import ABANDON, Request, allow
from vuelta.service.problems.knight import published
from vuelta.service.problems.knight.definition import Knight
from vuelta.service.problems.knight.tables import table
from vuelta.service.problems.knight.trees import depth_first

KNIGHT = Knight()
SMALL = [(1, 1), (1, 4), (2, 5), (3, 3), (3, 4), (4, 3), (4, 4), (3, 6), (3, 7), (8, 3), (5, 4)]


@pytest.mark.parametrize("closed", [False, True])
def test_published_counts(closed):
    for (width, length), count in (published.CYCLES if closed else published.PATHS).items():
        if width <= 6:
            assert solve(KNIGHT, board=(width, length), closed=closed).count == count


@pytest.mark.parametrize(
    ("board", "start", "count"),
    [
        (5, "r1c1", 304),
        (5, "r1c2", 0),
        (5, "c1", 56),
        (5, "r4c4", 56),
        (5, "r3c3", 64),
        (6, "r6c6", 524_486),
        (6, "r2c3", 49_578),
    ],
)
def test_paths_from_a_square(board, start, count):
    _, params, _ = build(KNIGHT, board=board, start=start)
    assert KNIGHT.published(params) == (count, None)
    assert solve(KNIGHT, board=board, start=start).count == count


@pytest.fixture(scope="module")
def cached_guides():
    """Cache the guides: looking in vain for one on 3×6 takes far longer than the search."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(depth_first, "build_guide", cache(depth_first.build_guide))
        yield


@pytest.mark.usefixtures("cached_guides")
@given(
    st.sampled_from(SMALL), st.sampled_from(KNIGHT.strategies), st.integers(0, 999), st.booleans()
)
def test_every_strategy_agrees_with_brute_force(shape, strategy, seed, from_one_square):
    options, paths = {"board": shape}, brute.paths(*shape)
    if from_one_square:
        row, column = divmod(seed % (shape[0] * shape[1]), shape[1])
        options["start"] = f"r{row + 1}c{column + 1}"
        paths = [path for path in paths if path[0] == (row, column)]
    whole = solve(KNIGHT, "all", strategy, **options)
    assert sorted(whole.solutions) == sorted(brute.grid(path, *shape) for path in paths)
    assert +whole.by_first_move == Counter(path[0][0] * shape[1] + path[0][1] for path in paths)
    # The largest trees are cut about a thousand times.
    cuts = {"cuts": seed, "most": max(200, whole.nodes // 500)}
    assert solve(KNIGHT, "all", strategy, **cuts, **options) == whole
    counted = solve(KNIGHT, "count", strategy, **cuts, **options)
    assert (counted.count, counted.distinct) == (whole.count, whole.distinct)
    assert solve(KNIGHT, "first", strategy, cuts=seed, **options).solutions == whole.solutions[:1]


@pytest.mark.parametrize("strategy", KNIGHT.strategies)
@pytest.mark.parametrize("start", [None, "r2c3"])
def test_each_cycle_is_stored_once(strategy, start):
    totals = solve(
        KNIGHT, "all", strategy, cuts=1, most=5000, board="3x10", closed=True, start=start
    )
    assert totals.count == len({str(grid) for grid in totals.solutions}) == 16
    assert totals.distinct == 6


def test_distinct_cycles():
    assert solve(KNIGHT, "count", "guided", board=6, closed=True).distinct == 1245


def test_counting_visits_the_same_nodes_as_listing():
    assert solve(KNIGHT, "count", "guided", board=5).nodes == solve(KNIGHT, "all", board=5).nodes


def test_each_strategy_prunes_more_than_the_next():
    nodes = [solve(KNIGHT, "all", name, board="4x5").nodes for name in KNIGHT.strategies[2:]]
    assert nodes[0] < nodes[1] < nodes[2]


@pytest.mark.parametrize("strategy", KNIGHT.strategies[2:])
@pytest.mark.parametrize("options", [{"board": "3x4"}, {"board": "3x7", "start": "r1c1"}])
def test_moves_span_the_tree_that_the_kernel_walks(strategy, options):
    tree, _, _ = build(KNIGHT, "count", strategy, **options)

    def size(path):
        return sum(1 + size((*path, move)) for move in tree.moves(path))

    assert size(()) == solve(KNIGHT, "count", strategy, **options).nodes


def test_counts_past_64_bits_do_not_depend_on_the_scan():
    """Count from opposite corners, which are alike, but of which the table meets one first."""
    near, far = (solve(KNIGHT, board="3x90", start=start).count for start in ("r1c1", "r3c90"))
    assert near == far > 2**96


def test_limbs_carry_as_integers_do():
    assert solve(KNIGHT, board="3x60", closed=True).count == _cycles_without_limbs("3x60")


def _cycles_without_limbs(board):
    """Count cycles by the same stages, a state at a time, in Python's integers."""
    tree, _, _ = build(KNIGHT, board=board, closed=True)
    rows = table.initial_table()
    counts = {tuple(rows[0, : table.COUNT]): 1}
    after, index = rows.repeat(64, axis=0), np.empty(128, np.uint32)
    for stage in table.stages_of(tree.graph((0,)), 0, tree.scan_order):
        before, counts = counts, Counter()
        for state, count in before.items():
            rows[0, : table.COUNT], index[:] = state, 0
            for *successor, ways in after[
                : table.advance(stage, rows, after, index, allow())
            ].tolist():
                counts[tuple(successor)] += ways * count
    assert sum(counts.values()) > 2**64
    return sum(counts.values())


@pytest.mark.parametrize(
    ("options", "count"),
    [({"board": 5}, 1728), ({"board": "4x6"}, 1488), ({"board": 6, "closed": True}, 9862)],
)
def test_a_table_that_overflows_gives_way_to_the_tree(monkeypatch, options, count):
    monkeypatch.setattr(table, "TABLE_WORDS", 16_000 if "closed" in options else 400)
    tree, _, _ = build(KNIGHT, **options)
    assert tree.explore((0,), Request(allow())).cursor == (0, 0)
    assert tree.label((0, 0)).count("-") == 2
    assert solve(KNIGHT, **options).count == count


def test_the_table_finishes_its_node_unless_abandoned():
    tree, _, _ = build(KNIGHT, board=6, closed=True)
    assert tree.explore((0,), Request(allow(0))).count == 9862
    result = tree.explore((0,), Request(allow(ABANDON)))
    assert (result.count, result.nodes, result.cursor) == (0, 0, (0,))


@pytest.mark.parametrize("board", ["7x8", "8x8"])
def test_the_widest_tables_agree_with_their_children(board):
    tree, _, _ = build(KNIGHT, "count", "frontier", board=board, closed=True)
    path = _towards_a_tour(tree, build(KNIGHT, "first", board=board, closed=True)[0], depth=16)
    count = tree.explore(path, Request(allow())).count
    children = [tree.explore((*path, move), Request(allow())) for move in tree.moves(path)]
    assert count == sum(child.count for child in children) > 0


def _towards_a_tour(tree, guided, depth):
    """Find a node of the frontier tree that has the guide among its tours."""
    names = [guided.label((0, rank)) for rank in range(tree.board.area)]
    turns = {"-".join(names[step : step + 3]) for step in range(len(names))}
    turns |= {"-".join(reversed(turn.split("-"))) for turn in turns}
    path = (0,)
    for _ in range(depth):
        path = next(
            (*path, move) for move in tree.moves(path) if tree.label((*path, move)) in turns
        )
    return path


def test_first_moves_stand_for_their_images():
    tree, _, _ = build(KNIGHT, board=5)
    totals = solve(KNIGHT, board=5).by_first_move
    assert {tree.label((move,)): count for move, count in totals.items() if count} == {
        "r1c1 and 3 images": 1216,
        "r1c3 and 3 images": 224,
        "r2c2 and 3 images": 224,
        "r3c3": 64,
    }


def test_a_board_too_wide_for_the_table_is_searched():
    tree, _, _ = build(KNIGHT, board=12, closed=True)
    result = tree.explore((0,), Request(allow(), limit=100))
    assert result.count == 100
    assert result.cursor is not None
