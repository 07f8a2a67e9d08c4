"""The threads in which a worker reads its share of each parallel source."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from queue import SimpleQueue
from typing import Any

from pointstamp.batches import approximate_size
from pointstamp.dataflow.blueprint import InputDeclaration
from pointstamp.errors import PointstampError
from pointstamp.io.source import Source, SourceContext
from pointstamp.runtime.events import drain_of
from pointstamp.runtime.inputs import InputHandle
from pointstamp_spec.program import Feeding

_READ_AHEAD_BYTES = 128 << 10
_FEEDING_OVERHEAD_BYTES = 256


class Readers:
    """Readers leave their work here and call `wake`. The worker's own thread collects it."""

    def __init__(self, worker: int, workers: int, wake: Callable[[], None]) -> None:
        self.feedings: deque[tuple[str, Feeding]] = deque()
        self.offers: deque[tuple[str, Any]] = deque()
        """Values that a reader has given to `all_gather`, for the worker to send to the others."""
        self.error: PointstampError | None = None
        self._worker = worker
        self._workers = workers
        self._wake = wake
        self._room = threading.Condition()
        self._size = 0
        self._gathered: dict[str, list[SimpleQueue[Any]]] = {}

    def start(
        self, declaration: InputDeclaration, source: Source, context: SourceContext, *resuming: Any
    ) -> None:
        """`resuming` are the last arguments of `drain`."""
        name = declaration.name
        self._gathered[name] = [SimpleQueue() for _ in range(self._workers)]
        gather = partial(self._all_gather, name)
        context = replace(context, reader=self._worker, readers=self._workers, all_gather=gather)
        handle = InputHandle(declaration, 1, partial(self._put, name))
        read = partial(drain_of(source), context, handle, *resuming)
        threading.Thread(target=self._read, args=[read], name=name, daemon=True).start()

    def take(self) -> list[tuple[str, Feeding]]:
        with self._room:
            taken = list(self.feedings)
            self.feedings.clear()
            self._size = 0
            self._room.notify_all()
        return taken

    def hear(self, name: str, reader: int, value: Any) -> None:
        """Another worker's reader has given `value` to `all_gather`."""
        self._gathered[name][reader].put(value)

    def _read(self, read: Callable[[], None]) -> None:
        try:
            read()
        except PointstampError as error:
            self.error = error
            self._wake()

    def _put(self, name: str, feedings: dict[int, Feeding]) -> None:
        if not feedings:
            return
        (feeding,) = feedings.values()
        size = approximate_size(feeding.batch) + _FEEDING_OVERHEAD_BYTES
        with self._room:
            self.feedings.append((name, feeding))
            if len(self.feedings) == 1:
                self._wake()
            self._size += size
            self._room.wait_for(lambda: self._size < _READ_AHEAD_BYTES)

    def _all_gather(self, name: str, value: Any) -> list[Any]:
        self.hear(name, self._worker, value)
        self.offers.append((name, value))
        self._wake()
        return [values.get() for values in self._gathered[name]]
