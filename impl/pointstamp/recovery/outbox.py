"""An output under checkpoints: its records are staged, then committed, and only then published."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from pointstamp.io.sink import Sink, SinkContext, TransactionalSink, redirected
from pointstamp.recovery.frames import Frame
from pointstamp.recovery.labels import HELD, frames_of
from pointstamp.recovery.manifest import OutputPart
from pointstamp.recovery.vault import Vault
from pointstamp.runtime.codec import Body, decode_batch
from pointstamp.runtime.outputs import Collector, Output, call_sink

Save = Callable[[list[Frame]], str]
"""Stores frames as an object of the checkpoint that is being taken, and returns its name."""


class Piece(NamedTuple):
    epoch: int
    records: int
    body: Body


class Outbox:
    """Exactly once. `staged` and `prepared` are the variables of the same names in the rules."""

    exactly_once = True

    def __init__(self, name: str, sink: Sink, workers: int) -> None:
        self.name = name
        self.sink = sink
        self.records = 0
        self.frontier: float = 0
        """Every epoch before this one is complete, and published."""
        self.transaction: Any = None
        self.part = OutputPart()
        self._two_phase = sink if isinstance(sink, TransactionalSink) else _Deferred(sink)
        self._workers = workers
        self._is_open = False
        self._roll_back()

    def _roll_back(self) -> None:
        self.staged_bytes: int = 0
        self._staged: list[list[Piece]] = [[] for _ in range(self._workers)]
        self._prepared: list[Piece] = []
        self._reported: list[float] = [0] * self._workers
        self._first_staged: float = math.inf
        self._unpublished = 0

    def vet(self, context: SinkContext, part: OutputPart) -> None:
        self._call(self._two_phase._vet, self._unpublished_of(context, part))

    def open(self, context: SinkContext) -> None:
        self._call(self._two_phase.open, self._unpublished_of(context, self.part))
        self._is_open = True

    def _unpublished_of(self, context: SinkContext, part: OutputPart) -> SinkContext:
        saved = self._two_phase._remainder(context.saved) if part.is_published else context.saved
        return replace(context, saved=saved)

    def restore(self, part: OutputPart, vault: Vault) -> None:
        self._roll_back()
        self.part = part
        for name in part.held:
            _pieces(name, vault)  # If it is damaged, say so now.

    def end(self, succeeded: bool) -> None:
        if self._is_open:
            self._call(self.sink.close if succeeded else self.sink.abort)

    # Between checkpoints

    def emit(self, worker: int, epoch: int, records: int, body: Body) -> None:
        self._staged[worker].append(Piece(epoch, records, body))
        self.staged_bytes += len(body)
        self._first_staged = min(self._first_staged, epoch)

    def complete(self, worker: int, epoch: int | None) -> bool:
        self._reported[worker] = math.inf if epoch is None else epoch
        return False

    @property
    def has_news(self) -> bool:
        """Whether a checkpoint now would have records to publish."""
        return self._first_staged < self._first_held_epoch(min(self._reported))

    @property
    def has_complete_epoch(self) -> bool:
        """Whether a checkpoint now would publish the end of an epoch that had records."""
        begun = [] if self.part.open_epoch is None else [self.part.open_epoch]
        return min([self._first_staged, *begun, *self.part.held.values()]) < min(self._reported)

    def cut(self, worker: int) -> None:
        """The worker has saved its snapshot. What it emits now belongs to the next one."""
        self._prepared += self._staged[worker]
        self._staged[worker] = []

    # At a checkpoint

    def prepare(self, frontier: int | None, is_last: bool, vault: Vault, save: Save) -> None:
        """Make the `transaction` of the records whose turn has come, and store the others."""
        complete_before = math.inf if frontier is None else frontier
        held_from = self._first_held_epoch(complete_before)
        held = dict(self.part.held)
        ready = list(_take_held(held, held_from, vault))
        ready += [piece for piece in self._prepared if piece.epoch < held_from]
        if later := [piece for piece in self._prepared if piece.epoch >= held_from]:
            held[save(list(map(_frame, later)))] = min(piece.epoch for piece in later)
        self._prepared = []
        staged = [piece for each in self._staged for piece in each]
        self.staged_bytes = sum(len(piece.body) for piece in staged)
        self._first_staged = min((piece.epoch for piece in staged), default=math.inf)

        open_epoch = self._write(sorted(ready, key=lambda piece: piece.epoch), complete_before)
        self._unpublished = sum(piece.records for piece in ready)
        self.transaction = self._call(self._two_phase.prepare, is_last)
        self.part = OutputPart(frontier, open_epoch, held)

    def publish(self) -> None:
        if not self.part.is_published:
            self._call(self._two_phase.commit, self.transaction)
            # If the sink could not tell a repeat, the manifest has to say that this was done.
            if self._two_phase._remainder(self.transaction) is not self.transaction:
                self.part = replace(self.part, is_published=True)
        self.records += self._unpublished
        self._unpublished = 0
        self.frontier = math.inf if self.part.frontier is None else self.part.frontier

    def _first_held_epoch(self, complete_before: float) -> float:
        # A collector's half of an epoch would be lost with its process.
        return complete_before if isinstance(self.sink, Collector) else complete_before + 1

    def _write(self, pieces: Iterable[Piece], complete_before: float) -> int | None:
        """Returns the epoch that is left open, if any."""
        sink, open_epoch = self._two_phase, self.part.open_epoch
        for epoch, _, body in pieces:
            if open_epoch is not None and open_epoch != epoch:
                self._call(sink.complete, open_epoch)
            self._call(sink.write, epoch, decode_batch(body, f"output {self.name!r}"))
            open_epoch = epoch
        if open_epoch is not None and open_epoch < complete_before:
            self._call(sink.complete, open_epoch)
            return None
        return open_epoch

    def _call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        return call_sink(self.name, method, *arguments)


class PromptOutbox(Output):
    """At least once: publishes at once, so a checkpoint holds only what waits for its turn."""

    exactly_once = False
    has_news = has_complete_epoch = False
    part = OutputPart()

    def __init__(self, name: str, sink: Sink, workers: int) -> None:
        # A collector's half of an epoch would be lost with its process.
        super().__init__(name, sink, workers, whole_epochs=isinstance(sink, Collector))
        self.staged_bytes = 0
        self._unsaved: list[Piece] = []
        self._last_epochs: dict[str, int] = {}
        """The last epoch in each stored object that is still needed."""

    def vet(self, context: SinkContext, part: OutputPart) -> None:
        if context.saved is not None and not isinstance(self.sink, TransactionalSink):
            raise redirected(context)
        call_sink(self.name, self.sink._vet, context)

    def open(self, context: SinkContext) -> None:
        self.vet(context, self.part)
        super().open(context)

    def restore(self, part: OutputPart, vault: Vault) -> None:
        self.part = part
        frontier = math.inf if part.frontier is None else part.frontier
        held = {name: _pieces(name, vault) for name in part.held}
        self.roll_back(frontier, [(p.epoch, p.body) for pieces in held.values() for p in pieces])
        self._has_written = part.open_epoch is not None
        self._last_epochs = {name: max(p.epoch for p in pieces) for name, pieces in held.items()}
        self._unsaved, self.staged_bytes = [], 0

    def emit(self, worker: int, epoch: int, records: int, body: Body) -> None:
        super().emit(worker, epoch, records, body)
        if self.is_held(epoch):
            self._unsaved.append(Piece(epoch, records, body))
            self.staged_bytes += len(body)

    def cut(self, worker: int) -> None:
        pass

    def prepare(self, frontier: int | None, is_last: bool, vault: Vault, save: Save) -> None:
        self.commit(is_last)
        last_epochs = {name: e for name, e in self._last_epochs.items() if self.is_held(e)}
        later = [piece for piece in self._unsaved if self.is_held(piece.epoch)]
        # The workers have gone on since their snapshots, and so the sink may have too.
        turn = self._turn if frontier is None else min(self._turn, frontier)
        if self._has_written and turn < self._turn:
            later.append(Piece(int(self._turn), 0, b""))
        if later:
            last_epochs[save(list(map(_frame, later)))] = max(piece.epoch for piece in later)
        self._last_epochs, self._unsaved, self.staged_bytes = last_epochs, [], 0
        published_before = None if turn == math.inf else int(turn)
        open_epoch = published_before if self._has_written and turn == self._turn else None
        self.part = OutputPart(published_before, open_epoch, dict.fromkeys(last_epochs, 0))

    def publish(self) -> None:
        pass


class _Deferred(TransactionalSink):
    """Makes a plain sink's calls wait for the commit. A transaction is a list of them."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._calls: list[tuple[Any, ...]] = []

    def _vet(self, context: SinkContext) -> None:
        if context.saved is not None and not isinstance(context.saved, list):
            raise redirected(context)

    def open(self, context: SinkContext) -> None:
        self._vet(context)
        self._sink.open(replace(context, exactly_once=False, saved=None))

    def write(self, epoch: int, records: Any) -> None:
        self._calls.append(("write", epoch, records))

    def complete(self, epoch: int) -> None:
        self._calls.append(("complete", epoch))

    def prepare(self, is_last: bool) -> list[tuple[Any, ...]]:
        calls, self._calls = self._calls, []
        return calls

    def commit(self, transaction: list[tuple[Any, ...]]) -> None:
        for method, *arguments in transaction:
            getattr(self._sink, method)(*arguments)

    def _remainder(self, transaction: Any) -> Any:
        return [] if transaction and isinstance(transaction, list) else transaction


def _frame(piece: Piece) -> Frame:
    return ("records", piece.epoch, piece.records), piece.body


def _pieces(name: str, vault: Vault) -> list[Piece]:
    if not (frames := frames_of(vault, name, HELD)):
        raise vault.damaged(name, "has no records")
    return [Piece(epoch, records, bytes(body)) for (_, epoch, records), body in frames]


def _take_held(held: dict[str, int], before: float, vault: Vault) -> Iterator[Piece]:
    """The held pieces of the epochs before a bound. `held` is left with the others."""
    for name, first in list(held.items()):
        if first < before:
            pieces = _pieces(name, vault)
            yield from (piece for piece in pieces if first <= piece.epoch < before)
            if later := [piece.epoch for piece in pieces if piece.epoch >= before]:
                held[name] = min(later)
            else:
                del held[name]
