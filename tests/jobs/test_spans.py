"""Spans of a tree, and how they are divided."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from vuelta.service.contract.spans import END, Span, divide, following, position

subtrees = st.recursive(st.just([]), lambda below: st.lists(below, max_size=4), max_leaves=40)
trees = st.lists(subtrees, min_size=1, max_size=4)


def moves_of(tree):
    def moves(path):
        node = tree
        for move in path:
            node = node[move // 3]
        return range(0, 3 * len(node), 3)

    return moves


def nodes_below(moves, path=()):
    for move in moves(path):
        yield (*path, move)
        yield from nodes_below(moves, (*path, move))


@settings(max_examples=200)
@given(trees, st.randoms(use_true_random=False))
def test_any_cutting_visits_every_node_once(tree, rng):
    moves, visited = moves_of(tree), []
    spans = [Span((0,), END)]
    while spans:
        path, end = spans.pop(rng.randrange(len(spans)))
        visited.append(path)
        path = (*path, 0) if moves(path) else following(moves, path)
        assert path <= end
        if path < end:
            most = rng.randint(1, 6)
            parts = divide(moves, Span(path, end), most)
            assert len(parts) <= most
            spans += parts
    assert sorted(visited) == list(nodes_below(moves))


@given(trees)
def test_positions_rise_from_0_towards_1(tree):
    moves = moves_of(tree)
    positions = [0, *(position(moves, path) for path in nodes_below(moves)), 1]
    assert all(before <= after + 1e-12 for before, after in pairwise(positions))
