import math
import random
from itertools import chain, combinations, count

import pytest

from tests.problems.cover.boards import dominoes
from vuelta.service.algorithms.exact_cover.dlx_file import DlxFile
from vuelta.service.algorithms.exact_cover.trees import methods, tree
from vuelta.service.algorithms.exact_cover.trees.methods import TREES, WITH_BIT_SETS, choose_tree
from vuelta.service.algorithms.exact_cover.trees.tree import CoverTree
from vuelta.service.contract.tree import Request, allow
from vuelta.service.jobs.searching import serial

DOMINOES_16 = 2444888770250892795802079170816
"""The tilings of a 16×16 board (OEIS A004003)."""


def suits(text, name):
    return name not in (methods.LANES, methods.RANKED_LINKS) or DlxFile(text).matrix.is_plain.all()


def solve(text, name, find="count", cuts=None, most=5):
    rng = random.Random(cuts)
    allowances = None if cuts is None else (rng.randint(0, most) for _ in count())
    return serial.solve(CoverTree(DlxFile(text), name), find, allowances=allowances)


def random_problem(rng, options):
    bounds = ["", "", "", "2|", "0:1|", "1:2|", "0:3|", "2:3|"][: rng.choice([1, 8])]
    primary = [f"p{at}" for at in range(rng.randint(1, 6))]
    secondary = [f"s{at}" for at in range(rng.randint(0, 3))]
    lines = [[*(rng.choice(bounds) + name for name in primary), "|", *secondary]]
    for _ in range(options):
        names = rng.sample(primary + secondary, rng.randint(1, min(3, len(primary))))
        colours = {name: rng.choice(["", ":a", ":a", ":b"]) for name in names}
        lines.append([name + colours[name] if name in secondary else name for name in names])
    return "\n".join(map(" ".join, lines))


def shuffled(text):
    rng, (items, *options) = random.Random(1), map(str.split, text.splitlines())
    rng.shuffle(items), rng.shuffle(options)
    return "\n".join(map(" ".join, [items, *options]))


@pytest.mark.parametrize("name", TREES)
def test_every_tree_finds_just_the_subsets_that_the_checker_accepts(name):
    solved = 0
    for seed in range(150):
        rng = random.Random(seed)
        text = random_problem(rng, size := rng.randint(0, 10))
        if not suits(text, name):
            continue
        subsets = chain(*(combinations(range(1, size + 1), length) for length in range(size + 1)))
        checker = DlxFile(text).checker
        expected = sorted(list(each) for each in subsets if not checker.fault(list(each)))
        assert sorted(solve(text, name, "all", cuts=seed).solutions) == expected, text
        assert solve(text, name).count == len(expected), text
        first = solve(text, name, "first").solutions
        assert first == solve(text, name, "first", cuts=seed, most=0).solutions
        assert len(first) == bool(expected) and all(each in expected for each in first)
        solved += len(expected) > 1
    assert solved > 30


@pytest.mark.parametrize("seed", range(12))
def test_the_trees_agree_where_options_fill_several_words(seed, monkeypatch):
    rng = random.Random(seed)
    bounds = ["", "", "", "1:2|", "2|"] if seed % 3 else [""] * 5
    items = [f"{rng.choice(bounds)}p{at}" for at in range(14)]
    options = (
        [f"p{at}" for at in rng.sample(range(14), rng.randint(3, 5))]
        + [f"s{at}:{rng.randint(0, 1)}" for at in rng.sample(range(4), rng.randint(0, 2))]
        for _ in range(rng.choice([64, 128, 150]))
    )
    text = "\n".join(map(" ".join, [[*items, "| s0 s1 s2 s3"], *options]))
    if seed % 2:
        monkeypatch.setattr("vuelta.service.algorithms.exact_cover.trees.bitsets.OWN_ROWS_BYTES", 0)
    names = [name for name in TREES if suits(text, name)]
    counts = {solve(text, name, cuts=cuts, most=3000).count for name in names for cuts in (None, 1)}
    assert len(counts) == 1 and counts != {0}


def random_plain_problem(rng, primaries, options):
    """Single items make sure of solutions, and some options have a colour or a secondary item."""
    items = [f"p{at}" for at in range(primaries)]
    lines = [[*items, "| s0 s1 s2"], *([each] for each in items)]
    for _ in range(options):
        secondary = rng.choices(["", "s0", "s1:a", "s1:b", "s2:a", "s2"], [6, 1, 1, 1, 1, 1])
        lines.append([*rng.sample(items, rng.randint(2, 4)), *secondary])
    return "\n".join(map(" ".join, lines))


def nodes_along(text, name, seed):
    """Walk at random, and return what each node is like, and the counts near the end."""
    rng, cover, seen = random.Random(seed), CoverTree(DlxFile(text), name), []
    for _ in range(8):
        path = ()
        while moves := cover.moves(path):
            path = (*path, rng.choice(moves))
            seen.append((cover.label(path), len(moves), sorted(cover.walker.chosen(path))))
        seen += [
            cover.explore(path[:-back], Request(allow())).count for back in (1, 2) if path[:-back]
        ]
    return seen


@pytest.mark.parametrize("name", WITH_BIT_SETS)
@pytest.mark.parametrize(
    ("primaries", "options", "bits"), [(70, 99, 16), (33, 170, 32), (9, 130, 64)]
)
def test_item_masks_give_the_very_tree_of_bit_sets(name, primaries, options, bits, monkeypatch):
    text = random_plain_problem(random.Random(1), primaries, options)
    assert CoverTree(DlxFile(text), name).walker._state.masks.masks.itemsize * 8 == bits
    by_masks = nodes_along(text, name, 2)
    monkeypatch.setattr("vuelta.service.algorithms.exact_cover.trees.item_masks.MOST_BYTES", 0)
    assert CoverTree(DlxFile(text), name).walker._state.masks is None
    assert nodes_along(text, name, 2) == by_masks


@pytest.mark.parametrize("primaries", [5, 8, 9, 56, 57, 64, 65, 600])
def test_the_tournament_picks_the_item_that_a_look_at_all_would(primaries):
    text = random_plain_problem(random.Random(primaries), primaries, 2 * primaries)
    assert nodes_along(text, methods.RANKED_LINKS, 1) == nodes_along(text, methods.LINKS, 1)


@pytest.mark.parametrize("secondary", ["", " s{item}:{option}"])
def test_a_product_of_items_with_many_options_takes_a_node_for_each_option(secondary):
    options = (
        f"p{item}{secondary.format(item=item, option=option)}"
        for item in range(10)
        for option in range(8_000)
    )
    names = [[f"{kind}{at}" for at in range(10)] for kind in "ps"]
    text = "\n".join([" ".join([*names[0], "|", *names[1]]), *options])
    assert choose_tree(DlxFile(text), "fast") == methods.RANKED_LINKS
    found = solve(text, methods.RANKED_LINKS)
    assert (found.count, found.nodes < 200_000) == (8_000**10, True)


def test_a_forced_move_is_found_however_far_down_the_items_it_is():
    rng, items = random.Random(1), [f"i{at}" for at in range(60_000)]
    options = [items[at : at + 3] for at in range(0, len(items), 3)]
    options += (rng.sample(items, 3) for _ in range(30_000))
    text = shuffled("\n".join(map(" ".join, [items, *options])))
    (solution,) = (found := solve(text, choose_tree(DlxFile(text), "fast"), "first")).solutions
    assert (DlxFile(text).checker.fault(solution), found.nodes) == (None, 1)


@pytest.mark.parametrize("name", WITH_BIT_SETS)
def test_a_count_may_have_any_size(name):
    assert solve(shuffled(dominoes(16, 16)), name).count == DOMINOES_16
    fibonacci = [1, 1]
    while len(fibonacci) <= 700:
        fibonacci.append(sum(fibonacci[-2:]))
    for each in name, methods.RANKED_LINKS:
        assert solve(dominoes(700, 2), each, cuts=1, most=500).count == fibonacci[700]


def test_a_multiplicity_may_be_large():
    assert solve("100|a\n" + "a\n" * 200, methods.FEWEST).count == math.comb(200, 100)


def test_lanes_count_an_item_with_more_options_than_a_byte_holds():
    text = "a b c\n" + "a\n" * 2 + "b\n" * 254 + "c\n" * 700
    assert solve(text, methods.LANES, cuts=1, most=5000).count == 2 * 254 * 700


def test_a_tiny_memory_forgets_but_counts_the_same(monkeypatch):
    roomy = solve(dominoes(12, 12), methods.FEWEST)
    monkeypatch.setenv("VUELTA_TABLE_MB", "0.1")
    tight = solve(dominoes(12, 12), methods.FEWEST)
    assert tight.count == roomy.count == 53060477521960000
    assert tight.nodes > roomy.nodes


def test_the_order_in_the_file_matters_little():
    text = dominoes(30, 8)
    nodes = [
        solve(each, choose_tree(DlxFile(each), "fast")).nodes for each in (text, shuffled(text))
    ]
    assert max(nodes) < 2 * min(nodes)


@pytest.mark.parametrize("name", [methods.FEWEST, methods.SWEEP, methods.LINKS, methods.TEXTBOOK])
def test_many_moves_are_grouped(name, monkeypatch):
    monkeypatch.setattr(tree, "MOST_MOVES", 4)
    text = "a 0:2|b\n" + "a\n" * 10 + "b\n" * 11
    found = solve(text, name, "all", cuts=1)
    assert len(set(map(tuple, found.solutions))) == found.count == 10 * (1 + 11 + 55)
    assert list(found.by_first_move.values()) == [201, 201, 201, 67]
    assert CoverTree(DlxFile(text), name).label((-1,)) == "choices 10 to 10 for a"


@pytest.mark.parametrize("name", TREES)
def test_a_limit_stops_the_search(name):
    found = CoverTree(DlxFile(dominoes(12, 12)), name).explore((0,), Request(allow(), limit=1000))
    assert 1000 <= found.count < 10**6 and found.cursor


@pytest.mark.parametrize(("bounds", "name"), [("", methods.RANKED_LINKS), ("0:1|", methods.LINKS)])
def test_what_is_too_large_for_bit_sets_takes_dancing_links(bounds, name):
    file = DlxFile(bounds + dominoes(30_000, 2))
    assert choose_tree(file, "fast") == name
    (solution,) = solve(file.text, name, "first").solutions
    assert file.checker.fault(solution) is None


@pytest.mark.parametrize(
    ("solution", "fault"),
    [
        ([1, 2, 3], None),
        ([2, 1, 3], "not ascending"),
        ([0, 2, 3], "not ascending"),
        ([1, 2, 8], "not ascending"),
        ([1, 2], "b is covered 1 times"),
        ([2, 3], "a is covered 0 times"),
        ([1, 2, 4], "disagree about item x"),
        ([1, 2, 5], "disagree about item x"),
        ([1, 2, 3, 6], "no primary item"),
    ],
)
def test_the_checker(solution, fault):
    found = DlxFile("a 2|b | x\na x:1\nb x:1\nb\nb x:2\nb x\nx:1").checker.fault(solution)
    assert found is None if fault is None else fault in found


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pent6x10_shuffled", 9356),
        ("queens14", 365596),
        ("langford12", 216288),
        ("words5x5", 12),
        ("tetro6x8", 420976),
    ],
)
def test_public_files(corpus, name, expected):
    text = (corpus / f"cover/{name}.dlx").read_text()
    assert solve(text, choose_tree(DlxFile(text), "fast")).count == expected
