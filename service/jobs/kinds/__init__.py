"""The kinds of job. A job's branches are first moves, instances or seeded runs.

Whatever differs between the kinds is in their classes. Other code asks `kind_of(spec)`.
"""

from ..spec import KindName, Spec
from .base import JobKind
from .instances import ByInstance
from .moves import ByFirstMove
from .seeds import BySeed

_CLASSES: dict[KindName, type[JobKind]] = {
    KindName.MOVES: ByFirstMove,
    KindName.INSTANCES: ByInstance,
    KindName.SEEDS: BySeed,
}


def kind_of(spec: Spec) -> JobKind:
    return _CLASSES[spec.kind](spec)
