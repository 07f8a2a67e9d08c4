"""The runtime's side of the vertex API: it collects what a callback does, and polices it."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from pointstamp.errors import JobError
from pointstamp.worker.state import StateStore
from pointstamp_spec.plan import Stage
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch, ColumnState, KeyedState

Sending = tuple[int, Time, Batch]
"""An output port, a time and a batch."""

Request = tuple[Time, Time | None]
"""A guarantee time and a capability time."""


class RuntimeContext:
    def __init__(self, stage: Stage, worker: int, workers: int) -> None:
        self.name = stage.name
        self.worker = worker
        self.workers = workers
        self.store = StateStore()
        self._stage = stage
        self.begin(())

    def begin(self, capabilities: Sequence[Time]) -> None:
        """Prepare for a callback that holds these capabilities."""
        self._capabilities = capabilities
        self._open_lists: dict[tuple[int, Time], list[Any]] = {}
        self._sendings: list[Sending] = []
        self._requests: dict[Request, None] = {}

    def end(self) -> tuple[list[Sending], Iterable[Request]]:
        """What the callback sent and requested."""
        outcome = self._sendings, self._requests
        self.begin(())
        return outcome

    def keyed_state(self, name: str, time: Time | None = None) -> KeyedState:
        return self.store.keyed(name, time)

    def column_state(self, name: str, keys: Sequence[str], time: Time | None = None) -> ColumnState:
        return self.store.columns(name, keys, time)

    def discard_state(self, time: Time) -> None:
        self.store.discard(time)

    def send(self, port: int, record: Any, time: Time) -> None:
        records = self._open_lists.get((port, time)) or self._open_list(port, time)
        records.append(record)

    def send_batch(self, port: int, batch: Batch, time: Time) -> None:
        if isinstance(batch, list):
            if batch:
                records = self._open_lists.get((port, time)) or self._open_list(port, time)
                records.extend(batch)
        elif not isinstance(batch, pa.RecordBatch):
            raise JobError(
                f"send_batch takes a list or a pyarrow.RecordBatch, not a {type(batch).__name__}"
            )
        elif len(batch):
            self._check_send(port, time)
            self._sendings.append((port, time, batch))

    def request(self, guarantee: Time, capability: Time | None) -> None:
        if (guarantee, capability) in self._requests:
            return
        self._check_shape(guarantee)
        if capability is not None:
            self._check_capability("ask for a notification", capability)
            if guarantee is not capability and not guarantee <= capability:
                raise JobError(
                    f"a notification at {guarantee} cannot hold a capability for {capability}, "
                    "which is not at or after it"
                )
        self._requests[guarantee, capability] = None

    def _open_list(self, port: int, time: Time) -> list[Any]:
        self._check_send(port, time)
        records = self._open_lists[port, time] = []
        self._sendings.append((port, time, records))
        return records

    def _check_send(self, port: int, time: Time) -> None:
        if port not in range(self._stage.outputs):
            raise JobError(
                f"there is no output port {port!r}; it was applied with "
                f"outputs={self._stage.outputs}, and ports count from 0"
            )
        self._check_capability("send", time)

    def _check_capability(self, act: str, time: Time) -> None:
        for held in self._capabilities:
            if held is time:
                return
        self._check_shape(time)
        for held in self._capabilities:
            if held <= time:
                return
        times = " and ".join(map(str, self._capabilities))
        holds = f"only a capability for {times}" if times else "no capability"
        raise JobError(f"cannot {act} at time {time}: the callback holds {holds}")

    def _check_shape(self, time: Time) -> None:
        if not isinstance(time, Time) or not isinstance(time.counters, tuple):
            raise JobError(f"{time!r} is not a Time with a tuple of counters")
        if len(time.counters) != self._stage.depth:
            raise JobError(
                f"time {time} has {len(time.counters)} loop counters, but the operator is inside "
                f"{self._stage.depth} loops"
            )
