"""The kinds of job. Other code asks `kind_of(spec)` for a method, or for a flag such as `seeded`.

`base.py` has the interface. A job's branches are first moves (`moves.py`), a program's parts
(`parts.py`), the instances of a batch (`instances.py`), an experiment's runs (`seeds.py`) or an
estimate's rounds (`samples.py`).
"""

from ..spec import ESTIMATE, KindName, Spec
from .base import JobKind
from .instances import ByInstance
from .moves import ByFirstMove
from .parts import ByPart
from .samples import BySample
from .seeds import BySeed, Imported

_CLASSES: dict[KindName, type[JobKind]] = {
    KindName.MOVES: ByFirstMove,
    KindName.INSTANCES: ByInstance,
    KindName.SEEDS: BySeed,
}


def kind_of(spec: Spec) -> JobKind:
    if spec.find == ESTIMATE:
        return BySample(spec)
    if spec.is_imported:
        return Imported(spec)
    return ByPart(spec) if spec.part_order else _CLASSES[spec.kind](spec)
