"""Some stored solutions in their order, with an array for each column."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..jobs.records import Record
from ..jobs.results.encoding import small_texts

Flags = NDArray[np.bool_]
Objects = NDArray[np.object_]


class Values(NamedTuple):
    """A number for each solution of a chunk, or just one that they all have."""

    numbers: NDArray[Any]
    """Booleans, 64-bit integers, or Python's own numbers where some are real."""
    missing: Flags | None = None
    """Which solutions lack the number, if any may. Theirs is then 0."""

    @classmethod
    def of(cls, numbers: Sequence[Any]) -> Self:
        """Make values of Python's Booleans, integers and floats, with None for a missing one."""
        kinds, missing = set(map(type, numbers)), None
        if type(None) in kinds:
            missing = np.array([each is None for each in numbers])
            numbers = [False if each is None else each for each in numbers]
        if float in kinds or not -(2**63) <= min(numbers) <= max(numbers) < 2**63:
            return cls(objects(numbers), missing)
        return cls(np.array(numbers, np.int64 if int in kinds else np.bool_), missing)

    def as_list(self, size: int) -> list[Any]:
        """Return Python's numbers for a chunk of this size, with None for a missing one."""
        numbers = np.broadcast_to(self.numbers, size)
        shown = numbers if self.missing is None else np.where(self.missing, None, numbers)  # type: ignore[call-overload]
        return list(shown.tolist())


def objects(values: Iterable[Any]) -> Objects:
    return np.fromiter(values, object)


@dataclass
class Chunk:
    """Some stored solutions. They have a `block` or `stored_texts`, and any columns asked for."""

    instances: NDArray[np.int64]
    seeds: NDArray[np.int64]
    block: NDArray[np.uint8] | None = None
    """The solutions as their sort keys give them, which is several times as quick as their JSON."""
    stored_texts: Objects | None = None
    properties: Objects | None = None
    property_values: Objects | None = None
    class_keys: Objects | None = None

    def __len__(self) -> int:
        return len(self.instances)

    def __getitem__(self, which: Any) -> Self:
        """Return some of the solutions, picked as from an array."""
        columns = {each.name: getattr(self, each.name) for each in fields(self)}
        picked = {name: each[which] for name, each in columns.items() if each is not None}
        return replace(self, **picked)

    @classmethod
    def joined(cls, chunks: "Sequence[Chunk]") -> Self:
        """Make one chunk of several that have the same columns."""
        with_texts = [
            replace(each, block=None, stored_texts=objects(each.texts)) for each in chunks
        ]
        columns = {
            each.name: [getattr(one, each.name) for one in with_texts] for each in fields(cls)
        }
        return cls(
            **{name: np.concatenate(each) for name, each in columns.items() if each[0] is not None}
        )

    @cached_property
    def texts(self) -> list[str]:
        """Each solution's JSON."""
        if self.block is not None:
            return list(map(bytes.decode, small_texts(self.block).tolist()))
        assert self.stored_texts is not None
        return list(self.stored_texts.tolist())

    def solutions(self) -> list[Any]:
        """Return each solution as lists, which the caller may change."""
        if self.block is not None:
            return list(self.block.tolist())
        return list(json.loads(f"[{','.join(self.texts)}]"))

    @cached_property
    def parsed(self) -> list[Any]:
        """The `solutions`, made once for all that only read them."""
        return self.solutions()

    def leading_columns(self, names: Sequence[str]) -> list[list[int]]:
        """Return the instances and then the seeds, as far as the job has columns of those names."""
        return [each.tolist() for each in (self.instances, self.seeds)[: len(names)]]

    def records(self, leading: Sequence[str]) -> Iterator[Record]:
        """Yield users' records, with these leading columns and the `solution`."""
        keys, rows = (
            (*leading, "solution"),
            zip(*self.leading_columns(leading), self.solutions(), strict=True),
        )
        return (dict(zip(keys, values, strict=True)) for values in rows)

    def entry(self, at: tuple[int, ...]) -> Values:
        """Return the number that each solution has at an index, or at a row and a column."""
        if self.block is None:
            return Values.of([entry_of(each, at) for each in self.parsed])
        shape = self.block.shape[1:]
        if len(at) == len(shape) and all(map(int.__lt__, at, shape)):
            return Values(
                self.block.reshape(len(self), -1)[:, np.ravel_multi_index(at, shape)].astype(
                    np.int64
                )
            )
        return Values(np.zeros(len(self), np.int64), np.ones(len(self), np.bool_))


def entry_of(solution: Any, at: tuple[int, ...]) -> int | float | None:
    """Return a solution's number at an index, or at a row and a column, or None if it has none."""
    for index in at:
        solution = solution[index] if type(solution) is list and index < len(solution) else None
    return solution if isinstance(solution, int | float) else None
