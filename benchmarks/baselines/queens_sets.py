"""A plug-in whose state is costly to copy: a dictionary of a list and sets, with no `undo`."""

from vuelta.service.plugins import Backtracking, Options


class Size(Options):
    n: int


class Queens(Backtracking):
    name = "queens-sets"
    options = Size

    def root(self, options):
        return {"columns": [], "free": set(range(options.n)), "sums": set(), "differences": set()}

    def moves(self, state):
        row, sums, differences = len(state["columns"]), state["sums"], state["differences"]
        return [
            c for c in sorted(state["free"]) if row + c not in sums and row - c not in differences
        ]

    def play(self, state, column):
        row = len(state["columns"])
        state["columns"].append(column)
        state["free"].remove(column)
        state["sums"].add(row + column)
        state["differences"].add(row - column)

    def is_solution(self, state):
        return not state["free"]
