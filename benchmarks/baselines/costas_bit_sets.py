"""The compiled example with a quicker test: all the free columns of a row at once."""

import runpy
from pathlib import Path

example = runpy.run_path(str(Path(__file__).parents[2] / "examples/costas_compiled.py"))
DOTS, COLUMNS = example["DOTS"], example["COLUMNS"]


class BitSets(example["Costas"]):
    name = "costas-bit-sets"
    images = None

    @staticmethod
    def moves(state, n):
        row, taken = state[DOTS], 0
        for down in range(1, row + 1):
            earlier = state[COLUMNS + row - down]
            taken |= 1 << earlier | state[n + down] >> (n - earlier)
        free = ~taken & (2 << n) - 2
        while free:
            yield (free & -free).bit_length() - 1
            free &= free - 1
