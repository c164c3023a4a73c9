"""Users' searches: compiled ones beside C, and plain ones beside a bare recursion."""

import os
import time
from statistics import median

from tests.in_process import found_here

from .bench import ROOT, measure, row

BASELINES = ROOT / "benchmarks/baselines"
FILES = [*ROOT.glob("examples/[cl]*.py"), ROOT / "examples/golomb.py", *BASELINES.glob("*_sets.py")]
ROUNDS = 7
HEADINGS = "work", "Vuelta", "baseline", "ratio", "lowest", "highest"
COSTAS_ORDER = 13
PLAIN = [  # With how a bare recursion would copy the state.
    ("langford", {"n": 11}, list.copy),
    ("golomb", {"marks": 6}, lambda state: state),
    ("costas", {"n": 9}, None),
    ("queens-sets", {"n": 10}, lambda state: {key: part.copy() for key, part in state.items()}),
]


def in_turn(name, ours, theirs, rounds=ROUNDS):
    """The machine's speed drifts, so the two alternate, and each pair gives a ratio."""
    pairs = [(ours(), theirs()) for _ in range(rounds)]
    ratios = sorted(one / other for one, other in pairs)
    row(name, *map(median, zip(*pairs, strict=True)), median(ratios), ratios[0], ratios[-1])


def _bare_recursion(name, params, copy):
    rules = found_here(name).problem.rules(params)
    moves, play, is_solution = map(rules.step, ("moves", "play", "is_solution"))
    undo = rules.hook("undo")

    def count(state):
        if is_solution(state):
            return 1
        found = 0
        for move in list(moves(state)) if undo else moves(state):
            child = state if undo else copy(state)
            returned = play(child, move)
            found += count(child if returned is None else returned)
            if undo:
                undo(state, move)
        return found

    began = time.process_time()
    count(rules.root)
    return time.process_time() - began


def plugins(bench):
    os.environ["VUELTA_PLUGINS"] = os.pathsep.join(map(str, FILES))
    row(*HEADINGS)
    for name, flags in (("costas-compiled", []), ("costas-bit-sets", ["-DBIT_SETS"])):
        program = bench.folder / name
        measure(["cc", "-O3", "-march=native", *flags, "-o", program, BASELINES / "costas.c"])
        in_turn(
            f"{name} {COSTAS_ORDER}, beside C",
            lambda name=name: bench.in_slices(name, COSTAS_ORDER, repeats=1),
            lambda program=program: measure([program, COSTAS_ORDER]).cpu,
        )
    for name, params, copy in PLAIN:
        in_turn(
            f"{name} {params}, beside a bare recursion",
            lambda name=name, params=params: bench.in_slices(name, *params.values(), repeats=1),
            lambda case=(name, params, copy): _bare_recursion(*case),
        )


SECTIONS = {"plugins": plugins}
