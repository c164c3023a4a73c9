"""A plug-in that counts strings of digits, with any of the marks, and its counts by arithmetic."""

from collections import Counter

# Strings of n digits from 0 to 2, in which no 1 follows a 2. A state is their length, the last
# digit, their sum and the number of their zeros. The methods are static, so they can be compiled.
STRINGS = """
class Mine(Backtracking):
    name = "mine"
    options = Size

    def tables(self, options):
        return {"n": options.n}

    def root(self, options):
        return [0, 0, 0, 0, 0]

    @staticmethod
    def moves(state, n):
        for digit in range(3 if state[0] < n else 0):
            if state[1] != 2 or digit != 1:
                yield digit

    @staticmethod
    def play(state, digit):
        state[0] += 1
        state[1] = digit
        state[2] += digit
        state[3] += digit == 0
        state[4] = (3 * state[4] + digit) % 3**30  # This only makes the solutions differ.

    @staticmethod
    def is_solution(state, n):
        return state[0] == n
"""
HOOKS = {
    "by": "@count_by\n@staticmethod\ndef total(state):\n    return state[2] - 3",
    "pair": "@staticmethod\n@count_by\ndef pair(state):\n    return state[2], state[3] > 1",
    "weight": "@staticmethod\n@count_weight\ndef weigh(state):\n    return (2 - state[3]) << 55",
    "key": "@memo_key\n@staticmethod\ndef key(state):\n    return KEY",
    "compiled": "compiled = True",
    "inner": "past_solutions = True\n@staticmethod\ndef is_solution(state): return state[1] < 2",
}
WHOLE_KEY = "state[0], state[1], state[2], state[3]"


def by_arithmetic(n, hooks):
    """Return the number of solutions, and their weights by statistic, from a table of states."""
    hooks, level, solutions, counts = hooks.split(), Counter({(0, 0, 0): 1}), 0, Counter()
    for length in range(n + 1):
        following = Counter()
        for (last, total, zeros), ways in level.items():
            if last < 2 if "inner" in hooks else length == n:
                value = (total, int(zeros > 1)) if "pair" in hooks else total - 3
                solutions += ways
                counts[value] += ways * ((2 - zeros) << 55 if "weight" in hooks else 1)
            for digit in (0, 2) if last == 2 else (0, 1, 2):
                following[digit, total + digit, zeros + (digit == 0)] += ways
        level = following
    return solutions, dict(sorted(counts.items()))


def counts_of(job):
    return {
        tuple(by) if type(by := row["by"]) is list else by: row["count"] for row in job.counts()
    }


def outcomes(checks):
    return {row["check"]: row["outcome"] for row in checks}


def assert_right(job, n, hooks):
    solutions, counts = by_arithmetic(n, hooks)
    assert job.state == "done", job.status()["error"]
    assert (job.result["count"], job.result["exact"]) == (sum(counts.values()), True)
    assert job.result.get("solutions", job.result["count"]) == solutions
    assert sum(row["count"] for row in job.results()) == job.result["count"]
    if {"by", "pair"} & set(hooks.split()):
        assert list(counts_of(job).items()) == list(counts.items())
    assert "mismatch" not in outcomes(job.verify()).values()
