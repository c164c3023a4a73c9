"""A plain search. Its name, its helpers and its options are ones that a later release may want."""

from vuelta.service.plugins import Backtracking, Field, InputError, Options


class Strip(Options):
    n: int = Field(ge=1, le=30, description="The length of the strip.")
    tile: list[int] = Field([1, 2], description="A length of tile.")
    precision: int = Field(0, description="How many squares may stay bare.")
    progress: bool = Field(False, description="No tile is shorter than the one before.")
    on_progress: str = Field("lengths", description="What to store: lengths or ends.")


class Cover(Backtracking):
    """Cover a strip with tiles."""

    name = "cover"
    options = Strip
    past_solutions = True
    version = 3
    minimize = "nothing"

    def root(self, options):
        if options.precision >= options.n:
            raise InputError("some of the strip must be covered")
        return {"options": options.model_dump(), "tiles": []}

    def value(self, state):
        return sum(state["tiles"])

    def bound(self, state):
        return state["options"]["n"] - self.value(state)

    def label(self, tiles):
        return [sum(tiles[: at + 1]) for at in range(len(tiles))]

    def mutate(self, state, tile):
        state["tiles"].append(tile)

    def moves(self, state):
        options, tiles = state["options"], state["tiles"]
        least = tiles[-1] if tiles and options["progress"] else 1
        return [tile for tile in options["tile"] if least <= tile <= self.bound(state)]

    def play(self, state, tile):
        self.mutate(state, tile)

    def is_solution(self, state):
        return self.bound(state) <= state["options"]["precision"]

    def solution(self, state):
        ends = state["options"]["on_progress"] == "ends"
        return self.label(state["tiles"]) if ends else state["tiles"]

    def is_valid(self, options, solution):
        covered = solution[-1] if options.on_progress == "ends" else sum(solution)
        return options.n - options.precision <= covered <= options.n
