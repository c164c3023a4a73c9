"""vuelta run examples/golomb.py 8 --find best"""

from itertools import combinations

from vuelta.service.plugins import Backtracking, Field, Options


class Size(Options):
    marks: int = Field(ge=2, le=20, description="How many marks the ruler has.")


class Golomb(Backtracking):
    """Golomb rulers: no two pairs of marks are the same distance apart. The shortest is the
    best."""

    name = "golomb"
    options = Size
    minimize = True

    def root(self, options):  # The marks so far, and a bit for each distance between them.
        self.wanted = options.marks
        return (0,), 0

    def moves(self, state):
        marks, used = state
        places = range(marks[-1] + 1, self.wanted**2)  # The shortest known are all within that.
        return [place for place in places if not any(used >> (place - mark) & 1 for mark in marks)]

    def play(self, state, place):
        marks, used = state
        return (*marks, place), used | sum(1 << (place - mark) for mark in marks)

    def is_solution(self, state):
        return len(state[0]) == self.wanted

    def value(self, state):
        return state[0][-1]

    def bound(self, state):
        """Add the gaps to come, which all differ and so make at least 1 + 2 + 3 + …"""
        marks, _ = state
        to_come = self.wanted - len(marks)
        return marks[-1] + to_come * (to_come + 1) // 2

    def solution(self, state):
        return state[0]

    def is_valid(self, options, solution):
        distances = [right - left for left, right in combinations(solution, 2)]
        return len(solution) == options.marks and len(set(distances)) == len(distances)
