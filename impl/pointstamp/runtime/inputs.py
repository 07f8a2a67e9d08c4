"""Driving an input: by a program, or from a source."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from pointstamp.dataflow.flow import InputDeclaration, listed_epoch
from pointstamp.errors import InputError, failure
from pointstamp.io.source import Advance, Source, SourceContext
from pointstamp_spec.program import Feeding
from pointstamp_spec.vertex import Batch

# A long batch is cut, so that work can begin before all of it has been sent.
_MOST_RECORDS = 131_072

_BATCHES = (list, pa.RecordBatch, pa.Table, Iterable)


class InputHandle:
    """One input of a running job. Use each handle from one thread at a time.

    Its methods wait while the job has no room for more.
    """

    def __init__(
        self, declaration: InputDeclaration, workers: int, feed: Callable[[int, Feeding], None]
    ) -> None:
        self._declaration = declaration
        self._workers = workers
        self._feed = feed
        self._epoch = 0
        self._turn = 0
        self._is_closed = False

    @property
    def epoch(self) -> int:
        """The epoch to which records now belong."""
        return self._epoch

    def send(self, record: Any) -> None:
        """Send one record. An epoch's records are dealt to the workers in turn."""
        self.send_batch([record])

    def send_batch(self, records: Iterable[Any] | Batch) -> None:
        """Send many records, or an Arrow batch. This is far faster than `send` for each."""
        self._check_open()
        if isinstance(records, str | bytes | Mapping) or not isinstance(records, _BATCHES):
            raise InputError(f"input {self._declaration.name!r}: {records!r} is not a batch")
        batch = self._declaration.conform(listed_epoch(self._declaration.name, records))
        step = _MOST_RECORDS * self._workers
        for start in range(0, len(batch), step):
            self._deal(batch[start : start + step])

    def advance(self, epoch: int | None = None) -> None:
        """End the current epoch, and move to `epoch`: by default, the next one."""
        self._check_open()
        epoch = self._epoch + 1 if epoch is None else epoch
        if not isinstance(epoch, int) or epoch < self._epoch:
            raise InputError(
                f"input {self._declaration.name!r} is at epoch {self._epoch}, "
                f"and cannot go to {epoch!r}"
            )
        if epoch > self._epoch:
            self._epoch, self._turn = epoch, 0
            for worker in range(self._workers):
                self._feed(worker, Feeding([], epoch))

    def close(self) -> None:
        """End the current epoch and the input."""
        if not self._is_closed:
            self._is_closed = True
            for worker in range(self._workers):
                self._feed(worker, Feeding([], None))

    def _check_open(self) -> None:
        if self._is_closed:
            raise InputError(f"input {self._declaration.name!r} is closed")

    def _deal(self, batch: Batch) -> None:
        workers = self._workers
        parts = min(workers, len(batch))
        shares = [_share(batch, turn, parts) for turn in range(parts)]
        for turn, share in enumerate(shares):
            self._feed((self._turn + turn) % workers, Feeding(share, self._epoch))
        self._turn = (self._turn + len(batch)) % workers


def _share(batch: Batch, turn: int, parts: int) -> Batch:
    return batch if parts == 1 and not isinstance(batch, list) else batch[turn::parts]


class ListedEpochs(Source):
    """Epochs that a program lists, or generates."""

    def __init__(self, epochs: Iterable[Any]) -> None:
        self._epochs = epochs
        self.bounded = isinstance(epochs, list | tuple)

    def read(self, context: SourceContext) -> Iterator[Batch | Advance]:
        for epoch in self._epochs:
            yield listed_epoch(context.input, epoch)
            yield Advance()


def drain(source: Source, context: SourceContext, handle: InputHandle) -> None:
    """Feed an input all that a source yields, then close it."""
    try:
        for item in source.read(context):
            if isinstance(item, Advance):
                handle.advance(item.epoch)
            else:
                handle.send_batch(item)
        handle.close()
    except (Exception, SystemExit) as error:
        raise failure(f"the source of input {context.input!r}", error) from error
