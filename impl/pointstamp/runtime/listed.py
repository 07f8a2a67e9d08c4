"""Sources for what a program holds in memory."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any
from zlib import crc32

import pyarrow as pa

from pointstamp.dataflow.blueprint import as_batch
from pointstamp.errors import CheckpointError, JobError
from pointstamp.io.reading.epochs import Epochs
from pointstamp.io.source import Advance, Bookmark, Cutting, Position, Source, SourceContext
from pointstamp.keys import key_hashes
from pointstamp.plain_types import with_plain_types
from pointstamp_spec.vertex import Batch


class ListedEpochs(Source):
    """Epochs that a program lists, or generates. A resumed program must give the same again."""

    replayable = True
    _cutting = Cutting.LISTED

    def __init__(self, epochs: Iterable[Any]) -> None:
        self._epochs = epochs
        self.bounded = isinstance(epochs, list | tuple)

    def read(self, context: SourceContext) -> Iterator[Batch | Advance | Bookmark]:
        first = context.bookmark or 0
        # With event time, the input ends in its last epoch. A generator cannot be asked for that.
        is_counted = context.event_time and isinstance(self._epochs, list | tuple)
        last = sum(1 for _ in self._epochs) - 1 if is_counted else None
        for number, epoch in enumerate(islice(self._epochs, first, None), first):
            yield Bookmark(number)
            yield as_batch(context.input, epoch)
            if number != last:
                yield Advance()

    @property
    def _kind(self) -> str:
        return "a list of epochs"

    def _evidence(self, positions: Sequence[Position], is_closed: bool, earlier: Any) -> Any:
        if not isinstance(self._epochs, list | tuple) or positions[0].bookmark is None:
            return None
        start, checksum = (earlier["epochs"], earlier["crc32"]) if earlier else (0, 0)
        stop = positions[0].bookmark + 1
        checksum = _checksum(self._epochs[start:stop], checksum)
        return {"epochs": stop, "crc32": checksum, "whole": is_closed}

    def _verify(self, evidence: Any) -> None:
        if isinstance(self._epochs, list | tuple):
            read = self._epochs if evidence["whole"] else self._epochs[: evidence["epochs"]]
            if _checksum(read, 0) != evidence["crc32"]:
                raise CheckpointError("has changed since the checkpoint: it lists other records")


class TableSource(Source):
    """A table in memory. Like a file, it is one epoch unless the run cuts it."""

    bounded = True
    replayable = True
    _cutting = Cutting.BY_SIZE

    def __init__(self, table: pa.Table) -> None:
        self._table = with_plain_types(table)

    def read(self, context: SourceContext) -> Iterator[Batch | Advance]:
        return Epochs(context.epoch_size).cut_runs(self._table.to_batches(), 0)

    @property
    def _kind(self) -> str:
        return f"a table of {len(self._table):,} rows with the columns {self._table.column_names}"


def _checksum(epochs: Iterable[Any], checksum: int) -> int:
    """Of records that could be keys, which hash alike in every process. Others are only counted."""
    for epoch in epochs:
        records = epoch if isinstance(epoch, Sequence) else ()
        checksum = crc32(len(records).to_bytes(8, "little"), checksum)
        try:
            checksum = crc32(key_hashes(records).astype("<u8").tobytes(), checksum)
        except JobError:
            continue
    return checksum
