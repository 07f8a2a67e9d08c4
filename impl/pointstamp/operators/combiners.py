"""Combiners, which shrink a stream on its own worker before it is exchanged."""

from abc import ABC, abstractmethod
from collections import Counter
from typing import Any

from pointstamp.keys import key_hash
from pointstamp.operators.keyed import Reducer, key_of, reduce_into
from pointstamp.operators.steps import apply_to_each
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch, Vertex

# A combiner that holds more keys than this for one time sends them on, which bounds its memory.
MOST_KEYS = 250_000


class Combiner(Vertex, ABC):
    """Merges each time's batches into a partial result, and sends that once the time is over.

    The first batch of a time goes on at once, so that a small epoch waits for no notification.
    """

    def __init__(self) -> None:
        self.partials: dict[Time, Any] = {}
        self.latest: Time | None = None

    @abstractmethod
    def merge(self, partial: Any, batch: Batch) -> Any:
        """Add a batch to a partial result, which is None at first."""

    @abstractmethod
    def unite(self, partial: Any, other: Any) -> Any:
        """Add one partial result to another."""

    def size(self, partial: Any) -> int:
        return len(partial)

    def batches(self, partial: Any) -> list[Batch]:
        return [list(partial.items())]

    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        is_first = time != self.latest and time not in self.partials
        self.latest = time
        self.partials[time] = self.merge(self.partials.get(time), batch)
        if is_first or self.size(self.partials[time]) > MOST_KEYS:
            self._release(time)
        else:
            self.notify_at(time)

    def on_notify(self, time: Time) -> None:
        if time in self.partials:
            self._release(time)

    def checkpoint(self) -> Any:
        return self.partials, self.latest

    def restore(self, value: Any) -> None:
        self.partials, self.latest = value

    def absorb(self, other: "Combiner") -> None:
        """Take over what another worker's combiner has held back."""
        for time, partial in other.partials.items():
            is_known = time in self.partials
            self.partials[time] = self.unite(self.partials[time], partial) if is_known else partial

    def _release(self, time: Time) -> None:
        for batch in self.batches(self.partials.pop(time)):
            self.send_batch(0, batch, time)


class CountCombiner(Combiner):
    def merge(self, partial: Counter[Any] | None, batch: Batch) -> Counter[Any]:
        counts: Counter[Any] = Counter() if partial is None else partial
        try:
            counts.update(batch)
        except TypeError:
            for record in batch:
                key_hash(record)  # Refuses the record's type by name, as the exchange would.
            raise
        return counts

    def unite(self, partial: Counter[Any], other: Counter[Any]) -> Counter[Any]:
        return partial + other


class ReduceCombiner(Combiner):
    def __init__(self, reducer: Reducer) -> None:
        super().__init__()
        self.reducer = reducer

    def merge(self, partial: dict[Any, Any] | None, batch: Batch) -> dict[Any, Any]:
        if set(map(type, batch)) != {tuple}:
            apply_to_each(key_of, batch)  # Refuses what is no pair, as the exchange would.
        values = {} if partial is None else partial
        reduce_into(values, batch, self.reducer)
        return values

    def unite(self, partial: dict[Any, Any], other: dict[Any, Any]) -> dict[Any, Any]:
        return self.merge(partial, list(other.items()))
