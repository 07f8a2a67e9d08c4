"""Driving an input: by a program, or from a source."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from pointstamp.dataflow.blueprint import InputDeclaration, as_batch
from pointstamp.errors import CheckpointError, InputError, failure
from pointstamp.io.marks import Mark
from pointstamp.io.source import Advance, Bookmark, Position, Source, SourceContext
from pointstamp.recovery.bookmarks import check_storable
from pointstamp.recovery.input_log import InputLog
from pointstamp_spec.program import Feeding
from pointstamp_spec.vertex import Batch

NoteBookmark = Callable[[int, Any, int], None]
"""Is given how many records have been sent, a bookmark's value, and the source's epoch."""

_BEGINNING = Position()

# A long batch is cut, so that work can begin before all of it has been sent.
_MOST_RECORDS = 131_072
_SHORTEST_RUN = 64


class InputHandle:
    """One input of a running job. Use each handle from one thread at a time.

    Its methods wait while the job has no room for more.
    """

    def __init__(
        self,
        declaration: InputDeclaration,
        workers: int,
        feed: Callable[[dict[int, Feeding]], None],
    ) -> None:
        self._declaration = declaration
        self._workers = workers
        self._takers = 1 if declaration.ordered else workers
        """How many workers are dealt records. The others only hear where epochs end."""
        self._feed = feed
        self._epoch = 0
        self._turn = 0
        self._records = 0
        self._is_closed = False

    @property
    def epoch(self) -> int:
        """The epoch to which records now belong."""
        return self._epoch

    @property
    def records(self) -> int:
        """How many records it has been sent. A resumed job counts those that it has kept."""
        return self._records

    def send(self, record: Any) -> None:
        """Send one record. An epoch's records are dealt to the workers in turn."""
        self.send_batch([record])

    def send_batch(self, records: Iterable[Any] | Batch) -> None:
        """Send many records, or an Arrow batch. This is far faster than `send` for each."""
        self._send(records, self._epoch)

    def send_epoch(self, records: Iterable[Any] | Batch) -> None:
        """`send_batch` and then `advance`, as one message to each worker."""
        self._send(records, self._epoch + 1)

    def advance(self, epoch: int | None = None) -> None:
        """End the current epoch, and move to `epoch`: by default, the next one."""
        epoch = self._epoch + 1 if epoch is None else epoch
        if not isinstance(epoch, int) or epoch < self._epoch:
            raise InputError(
                f"input {self._declaration.name!r} is at epoch {self._epoch}, "
                f"and cannot go to {epoch!r}"
            )
        self._send([], epoch)

    def close(self) -> None:
        """End the current epoch and the input."""
        if not self._is_closed:
            self._is_closed = True
            self._deal([], None)

    def _resume(self, log: InputLog) -> None:
        self._epoch, self._records, self._is_closed = log.epoch, log.records, log.is_closed
        self._turn = log.records_in_epoch % self._takers

    def _send(self, records: Iterable[Any] | Batch, next_epoch: int) -> None:
        name = self._declaration.name
        if self._is_closed:
            raise InputError(f"input {name!r} is closed")
        batch = as_batch(name, records)
        if self._declaration.intake is None:
            _refuse_marks(name, batch)
        batch = self._declaration.conform(batch)
        most = _MOST_RECORDS * self._takers
        starts = range(0, len(batch), most)
        for start in starts[:-1]:
            self._deal(batch[start : start + most], self._epoch)
        self._deal(batch[starts[-1] :] if len(starts) > 1 else batch, next_epoch)

    def _deal(self, batch: Batch, next_epoch: int | None) -> None:
        workers, moves_on = self._takers, next_epoch != self._epoch
        turns = range(workers if moves_on else min(workers, len(batch)))
        # Lateness is judged fastest in runs of consecutive records.
        in_runs = self._declaration.intake is not None and len(batch) >= _SHORTEST_RUN * workers
        share = _run if in_runs else _share
        feedings = {
            (self._turn + turn) % workers: Feeding(share(batch, turn, workers), next_epoch)
            for turn in turns
        }
        if moves_on:
            feedings |= {idle: Feeding([], next_epoch) for idle in range(workers, self._workers)}
        # The feedings may cause a subscriber to use this handle before `_feed` has returned.
        before = self._epoch, self._turn, self._records
        self._records += len(batch)
        self._epoch = self._epoch if next_epoch is None else next_epoch
        self._turn = 0 if moves_on else (self._turn + len(batch)) % workers
        try:
            self._feed(feedings)
        except InputError:
            self._epoch, self._turn, self._records = before  # Nothing was sent.
            raise


def _refuse_marks(name: str, batch: Batch) -> None:
    if isinstance(batch, list) and any(issubclass(kind, Mark) for kind in set(map(type, batch))):
        mark = next(record for record in batch if isinstance(record, Mark))
        raise InputError(
            f"input {name!r} was given {mark!r:.200}, but has no event time: "
            "declare it with flow.events"
        )


def _run(batch: Batch, turn: int, workers: int) -> Batch:
    return batch[len(batch) * turn // workers : len(batch) * (turn + 1) // workers]


def _share(batch: Batch, turn: int, workers: int) -> Batch:
    if turn >= len(batch):
        return []
    return batch if workers == 1 and not isinstance(batch, list) else batch[turn::workers]


def drain(
    source: Source,
    context: SourceContext,
    handle: InputHandle,
    start: Position = _BEGINNING,
    note_bookmark: NoteBookmark | None = None,
    is_ending: Callable[[], bool] = lambda: False,
) -> None:
    """Feed an input all that a source yields from a position on, then close it.

    Once the job `is_ending`, the source is asked for no more: it might not give that again.
    """
    epoch, skipped = (start.epoch, start.records) if source.replayable else (handle.epoch, 0)
    try:
        handle.advance(max(epoch, handle.epoch))
        for item in source.read(replace(context, bookmark=start.bookmark)):
            if isinstance(item, Bookmark):
                if note_bookmark and not skipped:
                    if not source.replayable:
                        check_storable(item.value)
                    note_bookmark(handle.records, item.value, epoch)
            elif isinstance(item, Advance):
                earlier, epoch = epoch, epoch + 1 if item.epoch is None else item.epoch
                # A source that is read again passes through epochs that are over.
                if not (isinstance(epoch, int) and earlier <= epoch <= handle.epoch):
                    handle.advance(epoch)
            elif isinstance(item, Mark):
                _refuse_marks(context.input, [item])
            elif skipped:
                batch = as_batch(context.input, item)
                handle.send_batch(batch[skipped:])
                skipped = max(0, skipped - len(batch))
            else:
                handle.send_batch(item)
            if is_ending():
                return
        if skipped:
            raise CheckpointError(f"input {context.input!r} has fewer records than it had before")
        handle.close()
    except (Exception, SystemExit) as error:
        raise failure(f"the source of input {context.input!r}", error) from error
