"""How often the garbage collector runs in our own programs."""

import gc

OBJECTS_PER_COLLECTION = 100_000


def collect_rarely() -> None:
    """Imports and slices make many objects and little garbage, so most scans find nothing."""
    gc.set_threshold(OBJECTS_PER_COLLECTION)
