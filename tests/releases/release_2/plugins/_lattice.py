"""A helper module, which VUELTA_PLUGINS does not name and `walks.py` imports."""

STEPS = {"east": (1, 0), "north": (0, 1), "west": (-1, 0), "south": (0, -1)}


def neighbour(point, direction):
    across, up = STEPS[direction]
    return point[0] + across, point[1] + up


def spelt(point):
    # From Python 3.12 an f-string is many tokens, which must not change the fingerprint.
    return f"({point[0]:+d}, {point[1]!r:>{2}}) {{here}}"
