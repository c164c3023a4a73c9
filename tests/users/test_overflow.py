"""Integers in compiled plug-ins give the right result, or an error that names the user's line."""

import math
from itertools import product

import numpy as np
import pytest
from numba import njit

from tests.slicing import solve
from vuelta.service import InputError
from vuelta.service.plugins.compiled.compiling import Compiler, compiled_tables
from vuelta.service.plugins.compiled.overflow import IntegerOverflowError
from vuelta.service.plugins.search.exact_tables import with_exact_arithmetic

HIGHEST, LOWEST = 2**63 - 1, -(2**63)
EDGES = [0, 1, -1, 2, -2, 3, 40, 62, 63, 64, 2**31, 3037000500, -(2**32), 2**62, HIGHEST, LOWEST]
BYTES = np.array([200, 100], np.uint8)


def compiled(*lines):
    names = {"np": np, "math": math, "njit": njit, "BYTES": BYTES, "__name__": "__main__"}
    exec(compile("\n".join(lines), "mine.py", "exec"), names)
    return Compiler(f"test{abs(hash(lines))}").function(names["f"])


@pytest.mark.parametrize("sign", ["+", "-", "*", "//", "**", "<<", ">>"])
def test_an_operation_is_pythons_or_fails(sign):
    functions = [
        compiled("def f(a, b):", f"  return a {sign} b"),
        compiled("def f(a, b):", f"  a {sign}= b", "  return a"),
    ]
    for a in EDGES:
        for b in filter(None, EDGES) if sign == "//" else EDGES:
            is_refused = (
                (sign == "<<" and not 0 <= b < 63)
                or (sign == ">>" and b < 0)
                or (sign == "**" and abs(a) > 1 and b > 64)
                or (sign == "**" and abs(a) != 1 and b < 0)
            )
            if sign == "**" and abs(a) == 1:
                right = a ** (b % 2)
            else:
                right = None if is_refused else eval(f"a {sign} b")
            for function in functions:
                if right is not None and LOWEST <= right <= HIGHEST:
                    assert function(a, b) == right
                else:
                    with pytest.raises(IntegerOverflowError, match=r"mine\.py, line 2"):
                        function(a, b)


@pytest.mark.parametrize("sign", ["+", "-"])
@pytest.mark.parametrize("use", ["BYTES[a {} b]", "1 << (a {} b)", "np.uint64(1) << (a {} b)"])
def test_an_index_or_a_shift_is_never_small_through_wrapping(use, sign):
    function = compiled("def f(a, b):", f"  return {use.format(sign)}")
    edges = [*EDGES, LOWEST + 1, HIGHEST - 1, -(2**62), -(2**62) - 1, 2**62 - 1]
    for a, b in product(edges, repeat=2):
        right = a + b if sign == "+" else a - b
        if right in (0, 1):
            assert function(a, b) == eval(use.format(sign))
        elif not LOWEST <= right <= HIGHEST:
            with pytest.raises((IntegerOverflowError, IndexError)):
                function(a, b)


@pytest.mark.parametrize(
    ("body", "fits", "right", "too_large"),
    [
        ("return -x", HIGHEST, -HIGHEST, LOWEST),
        ("return abs(x)", -5, 5, LOWEST),
        ("return pow(x, 3)", 10**6, 10**18, 10**8),
        ("return np.lcm(x, -6)", 2**61, 3 * 2**61, 2**62),
        ("return np.lcm(np.arange(4), x)[3]", 4, 12, 2**62),
        ("return np.vander(np.full(1, x), 3)[0, 0]", 5, 25, 2**32),
        ("return sum([x, x, -x, x], 1)", 2**62 - 1, HIGHEST, 2**62),
        ("return np.full((2, 2), x).sum()", -(2**61), LOWEST, 2**61),
        ("return np.prod(np.full(3, x))", 10**6, 10**18, 10**8),
        ("return np.full(2, x).cumsum()[1]", 7, 14, 2**62),
        ("return (np.arange(3) * x + 0.5)[2]", 4, 8.5, 2**62),
        ("a = np.ones(2, np.int8); a += x; return a[1]", 126, 127, 127),
        ("a = np.zeros(2, np.uint8); a[0] = x; return a[0]", 255, 255, -1),
        ("return np.full(1, x).astype(np.int16)[0]", -7, -7, 2**15),
        ("return np.int32(x)", -(2**31), -(2**31), 2**31),
        ("return int(x * 1e10) + math.floor(x / 2)", 3, 3 * 10**10 + 1, 10**9),
        ("return (BYTES[1] - BYTES[0] - (BYTES[0] & BYTES[1])) * x", 1, -164, 2**60),
        ("return x + 10**19 if x else 0", 0, 0, 1),
        ("return sorted([1, x], key=lambda y: -y * y)[0]", 3, 3, 2**32),
    ],
)
def test_what_else_can_wrap(body, fits, right, too_large):
    function = compiled("def f(x):", f"  {body}")
    assert function(fits) == right
    with pytest.raises(IntegerOverflowError, match=r"mine\.py, line 2"):
        function(too_large)


@pytest.mark.parametrize("decorator", ["", "@njit", "@njit('int64(int64)')"])
def test_helpers_are_checked(decorator):
    function = compiled(decorator, "def square(x): return x * x", "def f(x): return square(x)")
    assert function(2**31) == 2**62
    with pytest.raises(IntegerOverflowError, match=r"mine\.py, line 2"):
        function(2**32)


def test_uint64_wraps():
    function = compiled(
        "def f(x): return (np.uint64(x) * np.uint64(0x9E3779B97F4A7C15)) << np.uint64(63)"
    )
    assert function(HIGHEST) == (HIGHEST * 0x9E3779B97F4A7C15 << 63) % 2**64 == 2**63


@pytest.mark.parametrize("table", [10**19, [10**19], 10**30])
def test_a_table_does_not_become_uint64_unasked(table):
    with pytest.raises(InputError, match="uint64"):
        compiled_tables("mine", {"large": table})


def test_plain_python_sees_exact_tables():
    table = with_exact_arithmetic(np.array([[200, 100], [3, 4]], np.uint8))
    assert table[0, 0] + table[0][1] == table[0].sum() == sum(table[0]) == 300
    assert table[0, 1] ** 12 == 10**24
    assert (table[1] - table[0]).tolist() == [-197, -96]
    assert with_exact_arithmetic(table[0, 0] * np.ones(1, np.uint64)).dtype == np.uint64
    for wraps in (lambda: table * 2**62, lambda: np.prod(table**6)):
        with pytest.raises(OverflowError):
            wraps()


PRODUCT = """
    import numpy as np

    class Mine(Backtracking):
        name, options, compiled = "mine", Size, True

        def tables(self, options):
            return {"factors": np.array([2 * 10**6, 10**8], np.int32)}

        def root(self, options):
            return [options.n, 1]

        @staticmethod
        def moves(state):
            return range(2)

        @staticmethod
        def play(state, move, factors):
            state[1] *= factors[move]
            state[0] -= 1

        @staticmethod
        def is_solution(state):
            return state[0] == 0

        @staticmethod
        def value(state):
            return state[1]

        def solution(self, state):
            return [0]
"""


def line_of(plugin, text):
    lines = plugin.path.read_text().splitlines()
    return f"mine.py, line {next(at for at, line in enumerate(lines, 1) if text in line)}:"


def test_an_optimum_past_64_bits_fails_the_job(plugin, client, finish):
    plugin.write(PRODUCT)
    assert solve(client, "mine", n=2, find="best").result["value"] == 10**16
    assert solve(client, "mine", n=3, find="best", strategy="textbook").result["value"] == 10**24
    job = client.submit("mine", n=3, find="best")
    assert not finish(job)["exact"]
    assert line_of(plugin, "*= factors") in job.status()["error"]


def test_a_first_move_is_checked_though_python_plays_it(plugin, client, finish):
    plugin.write(PRODUCT)
    plugin.edit("*= factors[move]", "= np.prod(np.full(3, 10**8))")
    job = client.submit("mine", n=1, find="best")
    finish(job)
    assert line_of(plugin, "np.prod") in job.status()["error"]


def test_a_fitness_past_64_bits_fails_the_job(plugin, client, finish):
    plugin.write("""
        class Mine(Evolution):
            name, options, compiled = "mine", Size, True

            def size(self, config):
                return config["n"]

            def fitness(self, config, genes):
                return (10**8 + genes.sum()) ** 3
    """)
    job = client.submit("mine", n=4, seeds=1, generations=2)
    finish(job)
    assert job.state == "failed"
    assert line_of(plugin, "** 3") in job.status()["error"]
