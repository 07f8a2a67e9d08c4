"""Cuts a source into epochs: record n is in epoch n // size, whichever reader has it."""

from collections.abc import Iterable, Iterator

from pointstamp.io.source import Advance
from pointstamp_spec.vertex import Batch


class Epochs:
    """One reader's place among the epochs. Without a size, there is only one."""

    def __init__(self, size: int | None) -> None:
        self._size = size
        self._epoch = 0

    def cut(self, batch: Batch, first: int) -> Iterator[Batch | Advance]:
        """The batch that starts with record number `first`. An epoch ends with its last record."""
        if self._size is None:
            if len(batch):
                yield batch
            return
        start = 0
        while start < len(batch):
            yield from self.skip_to(first + start)
            stop = min(len(batch), (self._epoch + 1) * self._size - first)
            yield batch[start:stop]
            start = stop
        yield from self.skip_to(first + start)

    def cut_runs(self, runs: Iterable[Batch], first: int) -> Iterator[Batch | Advance]:
        """As `cut`, for consecutive batches."""
        yield from self.skip_to(first)
        for run in runs:
            yield from self.cut(run, first)
            first += len(run)

    def skip_to(self, record: int) -> Iterator[Advance]:
        """Declare that this reader has nothing more before record number `record`."""
        if self._size is not None and record // self._size > self._epoch:
            self._epoch = record // self._size
            yield Advance(self._epoch)
