"""Pacts: the ways in which an edge spreads records over workers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from pointstamp.batches import as_arrow, as_rows, require_columns
from pointstamp.errors import failure
from pointstamp.key_map import KeyMap
from pointstamp.keys import KEY_GROUPS, Indices, key_group, key_groups, owner, row_groups
from pointstamp.operators.steps import apply_to_each
from pointstamp_spec.plan import Pact
from pointstamp_spec.vertex import Batch

Routes = list[tuple[int, Batch]]

# Below this many records, calling NumPy costs more than it saves.
_FEW = 24


class Pipeline:
    """Records stay on their worker."""

    def route(self, batch: Batch, sender: int, workers: int) -> Routes:
        return [(sender, batch)]

    def copies(self, workers: int) -> int:
        return 1


PIPELINE = Pipeline()


class Broadcast:
    """Every worker gets every record."""

    def route(self, batch: Batch, sender: int, workers: int) -> Routes:
        return [(receiver, batch) for receiver in range(workers)]

    def copies(self, workers: int) -> int:
        return workers


class Steering:
    """Sends key groups where a key map says, and counts the records of each."""

    def __init__(self, key_map: KeyMap) -> None:
        self.key_map = key_map
        self._owners: list[int] = key_map.owners.tolist()
        # Narrow numbers are quicker to compare, which pays for the counting.
        self._narrow_owners = key_map.owners.astype(np.int16)
        self._counts = np.zeros(KEY_GROUPS, np.int64)
        self._counts_of_few = [0] * KEY_GROUPS

    def owners(self, groups: Indices) -> NDArray[np.int16]:
        self._counts += np.bincount(groups, minlength=KEY_GROUPS)
        return self._narrow_owners.take(groups)

    def owners_of_few(self, groups: list[int]) -> list[int]:
        for group in groups:
            self._counts_of_few[group] += 1
        return [self._owners[group] for group in groups]

    def take_load(self) -> Indices:
        """How many records each group has had since the last call."""
        load = self._counts + self._counts_of_few
        self._counts[:] = 0
        self._counts_of_few = [0] * KEY_GROUPS
        return load


@dataclass(frozen=True)
class Exchange:
    """Records with equal keys meet on one worker."""

    name: str
    key: Callable[[Any], Any]
    routed: NDArray[np.bool_] | None = field(default=None, compare=False)
    """If it is given, the key group of each record is marked in this."""
    steering: Steering | None = field(default=None, compare=False)
    """Without it, the key groups are spread evenly."""
    columns: tuple[str, ...] | None = None
    """Where an Arrow batch has the key. With these, it stays Arrow."""

    def route(self, batch: Batch, sender: int, workers: int) -> Routes:
        if self.columns is not None and not isinstance(batch, list):
            return self._route_columns(as_arrow(batch), self.columns, workers)
        records = as_rows(batch)
        try:
            # One worker hashes too, so that a bad key is refused whatever the worker count.
            keys = apply_to_each(self.key, records)
            groups = list(map(key_group, keys)) if len(records) <= _FEW else key_groups(keys)
        except Exception as error:
            raise failure(f"operator {self.name!r}", error) from error
        if self.routed is not None:
            self.routed[groups] = True
        if isinstance(groups, list):
            if self.steering:
                return _distribute(records, self.steering.owners_of_few(groups))
            return _distribute(records, [owner(group, workers) for group in groups])
        owners = self.steering.owners(groups) if self.steering else owner(groups, workers)
        if workers == 1:
            return [(0, records)]
        if workers > 4:
            return _distribute(records, owners.tolist())
        parts = [list(compress(records, (owners == worker).tolist())) for worker in range(workers)]
        return [(receiver, part) for receiver, part in enumerate(parts) if part]

    def copies(self, workers: int) -> int:
        return 1

    def _route_columns(self, batch: Batch, keys: tuple[str, ...], workers: int) -> Routes:
        try:
            require_columns(batch.schema, keys)
            groups = row_groups(batch, keys)
        except Exception as error:
            raise failure(f"operator {self.name!r}", error) from error
        if self.routed is not None:
            self.routed[groups] = True
        owners = self.steering.owners(groups) if self.steering else owner(groups, workers)
        return _split(batch, owners, workers)


@dataclass(frozen=True)
class Gather(Exchange):
    """An exchange whose key is the same for all records, so that batches stay whole."""

    def route(self, batch: Batch, sender: int, workers: int) -> Routes:
        ((receiver, _),) = super().route([None], sender, workers)
        return [(receiver, batch)]


def _split(batch: Batch, owners: NDArray[Any], workers: int) -> Routes:
    routes = []
    for receiver in range(workers):
        # Taking rows by number is several times faster than Arrow's filter on a scattered mask.
        (rows,) = (owners == receiver).nonzero()
        if 0 < len(rows) < len(batch):
            routes.append((receiver, pc.take(batch, rows, boundscheck=False)))
        elif len(rows):
            return [(receiver, batch)]  # It has one receiver, and is not copied.
    return routes


def _distribute(records: list[Any], owners: list[int]) -> Routes:
    parts: dict[int, list[Any]] = {receiver: [] for receiver in sorted(set(owners))}
    for receiver, record in zip(owners, records, strict=True):
        parts[receiver].append(record)
    return list(parts.items())


@dataclass(frozen=True)
class ColumnExchange:
    """Rows that agree in the columns `keys` meet on one worker."""

    name: str
    keys: tuple[str, ...]
    steering: Steering | None = field(default=None, compare=False)

    def route(self, batch: Batch, sender: int, workers: int) -> Routes:
        try:
            batch = as_arrow(batch)
            require_columns(batch.schema, self.keys)
            if workers == 1:
                return [(0, batch)]
            groups = row_groups(batch, self.keys)
        except Exception as error:
            raise failure(f"operator {self.name!r}", error) from error
        owners = self.steering.owners(groups) if self.steering else owner(groups, workers)
        return _split(batch, owners, workers)

    def copies(self, workers: int) -> int:
        return 1


@dataclass(frozen=True)
class Chained:
    """One pact after another, with no step in between."""

    first: Pact
    second: Pact

    def route(self, batch: Batch, sender: int, workers: int) -> Routes:
        return [
            route
            for middle, part in self.first.route(batch, sender, workers)
            for route in self.second.route(part, middle, workers)
        ]

    def copies(self, workers: int) -> int:
        return self.first.copies(workers) * self.second.copies(workers)


def chain(first: Pact, second: Pact) -> Pact:
    if isinstance(first, Pipeline):
        return second
    return first if isinstance(second, Pipeline) else Chained(first, second)
