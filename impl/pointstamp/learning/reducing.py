"""Naiad's data-parallel all-reduce: each worker reduces some slices, and broadcasts them.

With k workers, each then sends and receives about two vectors' worth, where a single reducer would
receive k. Slices are keys, so they follow the key map as any other keys do.
"""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from operator import attrgetter
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

import pointstamp as ps

Vector: TypeAlias = NDArray[Any]
Combine: TypeAlias = Callable[[Vector, Vector], Vector]


class Slice(NamedTuple):
    number: int
    length: int
    """That of the whole vector."""
    values: Vector


def all_reduce(
    vectors: "ps.Stream[Any]",
    combine: Combine = np.add,
    *,
    slice_length: int = 1024,
    name: str | None = None,
) -> "ps.Stream[Slice]":
    """Combine each time's vectors, for a `Gather` on every worker.

    `combine` must work element by element, and be associative and commutative up to rounding.
    The result depends only on the vectors: not on their order, the schedule or the workers.
    """
    if not isinstance(slice_length, int) or slice_length < 1:
        raise ps.FlowError(f"slice_length must be a whole number above 0, not {slice_length!r}")
    if not callable(combine):
        raise ps.FlowError(f"combine must be a function of two vectors, not {combine!r}")
    slices = vectors.flat_map(partial(_cut, slice_length), name=name and f"{name}/cut")
    meeting = slices.exchange(attrgetter("number"))
    reduced: ps.Stream[Slice] = meeting.apply(partial(ReduceSlices, combine), name=name)
    return reduced.broadcast()


def _cut(slice_length: int, given: Any) -> Iterator[Slice]:
    vector = np.asarray(given)
    if vector.ndim != 1 or vector.dtype.kind not in "biufc":
        raise ps.JobError(
            f"all_reduce takes vectors of numbers, not {vector.dtype} of shape {vector.shape}"
        )
    # Even an empty vector has a slice 0, where all the lengths of a time are compared.
    for number, start in enumerate(range(0, max(len(vector), 1), slice_length)):
        yield Slice(number, len(vector), vector[start : start + slice_length].copy())


class ReduceSlices(ps.Vertex):
    def __init__(self, combine: Combine) -> None:
        self.combine = combine

    def on_batch(self, port: int, batch: list[Slice], time: ps.Time) -> None:
        waiting = self.context.keyed_state("slices", time)
        for each in batch:
            waiting.setdefault(each.number, []).append(each)
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        for slices in self.context.keyed_state("slices", time).values():
            kinds = sorted({(each.length, each.values.dtype.name) for each in slices})
            if len(kinds) > 1:
                described = " and ".join(f"{length} of {dtype}" for length, dtype in kinds[:2])
                raise ps.JobError(f"the vectors at time {time} differ: {described}")
            # Floats round differently in another order, so the order is that of their bytes.
            ordered = sorted((each.values for each in slices), key=np.ndarray.tobytes)
            self.send_by(0, slices[0]._replace(values=reduce(self.combine, ordered)), time)
        self.context.discard_state(time)


class Gather(ps.Vertex):
    """Puts together, on each worker, the vector whose slices `all_reduce` sends to port 0.

    A subclass that overrides ``__init__`` or `inherit` must call this class's too.
    """

    def __init__(self) -> None:
        self._slices: dict[ps.Time, dict[int, Vector]] = {}

    def on_vector(self, vector: Vector, time: ps.Time) -> None:
        """Called for each time that had vectors, when it is over. By default it sends `vector`."""
        self.send_by(0, vector, time)

    def on_recv(self, port: int, record: Any, time: ps.Time) -> None:
        self._slices.setdefault(time, {})[record.number] = record.values
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        if slices := self._slices.pop(time, None):
            self.on_vector(np.concatenate([slices[number] for number in range(len(slices))]), time)

    def inherit(self, earlier: Self, is_heir: bool) -> None:
        for time, slices in earlier._slices.items():
            self._slices.setdefault(time, {}).update(slices)
