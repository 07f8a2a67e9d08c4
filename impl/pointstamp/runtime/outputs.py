"""Putting what the workers publish in order of epoch, for a sink."""

import heapq
import io
import math
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from time import monotonic
from typing import IO, Any

from pointstamp.errors import failure
from pointstamp.io.sink import Sink, SinkContext, TransactionalSink, redirected
from pointstamp.runtime.codec import Body, decode_batch
from pointstamp_spec.vertex import Batch

Subscriber = Callable[[int, list[Any]], object]

_HELD_IN_MEMORY_BYTES = 8 << 20

SINK_CALLS: dict[int, tuple[str, Callable[..., Any], float]] = {}
"""For each thread that is calling a sink: the output, the method, and when the call began."""


class Output:
    """Writes the earliest open epoch as it comes, and holds later ones until their turn."""

    def __init__(self, name: str, sink: Sink, workers: int, whole_epochs: bool = False) -> None:
        """With `whole_epochs`, it holds the earliest too, until that is complete."""
        self.name = name
        self.sink = sink
        self.records = 0
        self.frontier: float = 0
        """Every epoch before this one is complete, and the sink has been told."""
        self.transaction: Any = None
        """The last that the sink has committed, if it is transactional."""
        self._turn: float = 0
        """The epoch that is being written. After a roll-back it is behind the frontier."""
        self._reported: list[float] = [0] * workers
        self._has_written = self._is_open = False
        self._lag = int(whole_epochs)
        self._held = _HeldEpochs()

    def emit(self, worker: int, epoch: int, records: int, body: Body) -> None:
        self.records += records
        if self.is_held(epoch):
            self._held.add(epoch, body)
        else:
            self._write(epoch, body)

    def is_held(self, epoch: int) -> bool:
        """Whether an epoch's turn has yet to come."""
        return epoch > self._turn - self._lag

    def complete(self, worker: int, epoch: int | None) -> bool:
        """A worker has emitted all that it has before `epoch`. Returns whether all now have."""
        self._reported[worker] = math.inf if epoch is None else epoch
        frontier = min(self._reported)
        if frontier <= self._turn:
            return False
        current = int(self._turn)
        for held_epoch, body in self._held.take_through(frontier - self._lag):
            if held_epoch != current:
                self._finish(current)
                current = held_epoch
            self._write(held_epoch, body)
        if current < frontier:
            self._finish(current)
        self._turn, self.frontier = frontier, max(self.frontier, frontier)
        return True

    def roll_back(self, frontier: float, held: Iterable[tuple[int, Body]]) -> None:
        """The workers begin again from a checkpoint, at which this was the frontier.

        The sink is given the epochs since then again. A source may cut its epochs elsewhere this
        time, and alarms may ring in others, so an epoch that comes again may have new records.
        """
        self._turn, self.frontier = frontier, max(self.frontier, frontier)
        self._reported = [0] * len(self._reported)
        self._held.close()
        self._held = _HeldEpochs()
        for epoch, body in held:
            if self.is_held(epoch):
                self._held.add(epoch, body)

    def commit(self, is_last: bool = False) -> None:
        if isinstance(self.sink, TransactionalSink):
            self.transaction = self._call(self.sink.prepare, is_last)
            self._call(self.sink.commit, self.transaction)

    def open(self, context: SinkContext) -> None:
        self._call(self.sink.open, context)
        self._is_open = True

    def end(self, succeeded: bool) -> None:
        self._held.close()
        if succeeded:
            self.commit(is_last=self._turn == math.inf)
        if self._is_open:
            self._call(self.sink.close if succeeded else self.sink.abort)

    def _write(self, epoch: int, body: Body) -> None:
        self._has_written = True
        if body:  # Without one, it only recalls that the sink had records before a roll-back.
            self._call(self.sink.write, epoch, decode_batch(body, f"output {self.name!r}"))
            self.commit()

    def _finish(self, epoch: int) -> None:
        if self._has_written:
            self._has_written = False
            self._call(self.sink.complete, epoch)
            self.commit()

    def _call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        return call_sink(self.name, method, *arguments)


def call_sink(output: str, method: Callable[..., Any], *arguments: Any) -> Any:
    thread = threading.get_ident()
    SINK_CALLS[thread] = output, method, monotonic()
    try:
        return method(*arguments)
    except BrokenPipeError:
        raise  # As with any filter in a pipeline, this is the reader's doing.
    except Exception as error:
        raise failure(f"output {output!r}", error) from error
    finally:
        SINK_CALLS.pop(thread, None)


class _HeldEpochs:
    """One input may run far ahead of another, so what is held goes to disk once it is large."""

    def __init__(self) -> None:
        self._file: IO[bytes] = tempfile.SpooledTemporaryFile(_HELD_IN_MEMORY_BYTES)  # noqa: SIM115
        self._pieces: list[tuple[int, int, int]] = []
        self._live_bytes = 0

    def add(self, epoch: int, body: Body) -> None:
        offset = self._file.seek(0, io.SEEK_END)
        self._file.write(body)
        heapq.heappush(self._pieces, (epoch, offset, len(body)))
        self._live_bytes += len(body)

    def _each(self) -> Iterator[tuple[int, bytes]]:
        for epoch, offset, length in sorted(self._pieces):
            self._file.seek(offset)
            yield epoch, self._file.read(length)

    def take_through(self, last_epoch: float) -> Iterator[tuple[int, bytes]]:
        if not self._pieces:
            return
        while self._pieces and self._pieces[0][0] <= last_epoch:
            epoch, offset, length = heapq.heappop(self._pieces)
            self._live_bytes -= length
            self._file.seek(offset)
            yield epoch, self._file.read(length)
        if self._file.seek(0, io.SEEK_END) > 2 * self._live_bytes + _HELD_IN_MEMORY_BYTES // 2:
            self._compact()

    def close(self) -> None:
        self._file.close()

    def _compact(self) -> None:
        compact = _HeldEpochs()
        for epoch, body in self._each():
            compact.add(epoch, body)
        self.close()
        self._file, self._pieces = compact._file, compact._pieces


class Collector(Sink):
    """The sink of an unbound output. It keeps each epoch, or else hands it to the subscribers."""

    def __init__(self) -> None:
        self.epochs: dict[int, list[Any]] = {}
        self._open: list[Any] = []
        self._subscribers: list[Subscriber] = []
        self._lock = threading.RLock()

    def subscribe(self, subscriber: Subscriber) -> None:
        with self._lock:
            self._subscribers.append(subscriber)
            for epoch in list(self.epochs):
                subscriber(epoch, self.epochs.pop(epoch))

    def write(self, epoch: int, records: list[Any]) -> None:
        self._open += records

    def complete(self, epoch: int) -> None:
        records, self._open = self._open, []
        with self._lock:
            for subscriber in self._subscribers:
                subscriber(epoch, list(records))
            if not self._subscribers:
                self.epochs[epoch] = self.epochs.get(epoch, []) + records


class Discard(TransactionalSink):
    """A sink whose records are counted, and never leave their workers."""

    def open(self, context: SinkContext) -> None:
        self._vet(context)

    def _vet(self, context: SinkContext) -> None:
        if context.saved not in (None, ()):
            raise redirected(context)

    def encoder(self) -> Callable[[Batch], Any]:
        return _nothing

    def write(self, epoch: int, records: None) -> None:
        pass

    def prepare(self, is_last: bool) -> tuple[()]:
        return ()

    def commit(self, transaction: tuple[()]) -> None:
        pass


def _nothing(batch: Batch) -> None:
    return None
