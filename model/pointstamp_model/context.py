"""The model's side of the vertex API: it writes down what a callback does."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pointstamp_spec.pointstamps import Claim
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch, ColumnState, KeyedState


class Sending(NamedTuple):
    port: int
    time: Time
    batch: Batch


class ModelContext:
    """Judges nothing: whether a callback kept to its rights is for the rules to say."""

    def __init__(self, name: str, worker: int, workers: int) -> None:
        self.name = name
        self.worker = worker
        self.workers = workers
        self._tables: dict[tuple[Time | None, str], Any] = {}
        self._sendings: list[Sending] = []
        self._requests: list[Claim] = []

    def keyed_state(self, name: str, time: Time | None = None) -> KeyedState:
        table: KeyedState = self._tables.setdefault((time, name), {})
        return table

    def column_state(self, name: str, keys: Sequence[str], time: Time | None = None) -> ColumnState:
        batches: ColumnState = self._tables.setdefault((time, name), [])
        return batches

    def discard_state(self, time: Time) -> None:
        self._tables = {key: table for key, table in self._tables.items() if key[0] != time}

    def send(self, port: int, record: Any, time: Time) -> None:
        self.send_batch(port, [record], time)

    def send_batch(self, port: int, batch: Batch, time: Time) -> None:
        """The records of one port and time form one batch. An Arrow batch stays as it is."""
        if not len(batch):
            return
        if not isinstance(batch, list):
            self._sendings.append(Sending(port, time, batch))
            return
        for earlier in self._sendings:
            if (earlier.port, earlier.time) == (port, time) and isinstance(earlier.batch, list):
                earlier.batch.extend(batch)
                return
        self._sendings.append(Sending(port, time, list(batch)))

    def request(self, guarantee: Time, capability: Time | None) -> None:
        self._requests.append(Claim(self.name, guarantee, capability))

    def take_outcome(self) -> tuple[list[Sending], frozenset[Claim]]:
        """What was sent and requested since the last call."""
        outcome = self._sendings, frozenset(self._requests)
        self._sendings, self._requests = [], []
        return outcome
