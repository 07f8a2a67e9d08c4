"""Rows wait on disk until their number is known, and are then gathered shard by shard."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from pointstamp.warp.fdb.sharding import Dealer
from pointstamp.warp.geo.mercator import Floats

_BYTES_DEALT_AT_ONCE = 16 * 2**20
_KEYS_KEPT = 2**16


class Spool:
    """The last column of its batches is the key by which rows are clustered."""

    def __init__(self, folder: Path, schema: pa.Schema) -> None:
        self._arrived, self._dealt = folder / "arrived.arrow", folder / "dealt.arrow"
        self._schema = schema.append(pa.field("", pa.float64()))
        self._random = np.random.default_rng(0)
        self._kept_share = 1.0
        self.rows = self.bytes = 0
        self.some_keys: Floats = np.zeros(0)
        """A fair sample of the keys."""

    def fill(self, batches: Iterable[tuple[pa.RecordBatch, Floats]]) -> None:
        with (
            pa.OSFile(str(self._arrived), "wb") as sink,
            pa.ipc.new_stream(sink, self._schema) as writer,
        ):
            for batch, keys in batches:
                writer.write(pa.record_batch([*batch.columns, keys], schema=self._schema))
                self.rows += batch.num_rows
                self.bytes += batch.nbytes
                self._keep_some(keys)

    def parts(self, dealer: Dealer, most_bytes: int) -> Iterator[tuple[int, pa.RecordBatch]]:
        """Each with its stratum, and in the order of its keys."""
        pieces = self._deal(dealer)
        self._arrived.unlink()
        with pa.OSFile(str(self._dealt)) as source:
            reader = pa.ipc.open_file(source)
            for stratum, numbers in zip(dealer.strata, pieces, strict=True):
                for batch in merged(map(reader.get_batch, numbers), most_bytes):
                    rows, keys = _split(batch)
                    yield stratum, rows.take(np.argsort(keys))
        self._dealt.unlink()

    def _keep_some(self, keys: Floats) -> None:
        kept = keys[self._random.random(len(keys)) < self._kept_share]
        self.some_keys = np.append(self.some_keys, kept)
        while len(self.some_keys) > _KEYS_KEPT:
            self.some_keys = self.some_keys[self._random.random(len(self.some_keys)) < 0.5]
            self._kept_share /= 2

    def _deal(self, dealer: Dealer) -> list[list[int]]:
        """For each bucket, the numbers of its batches in the second file."""
        pieces: list[list[int]] = [[] for _ in dealer.strata]
        written = 0
        with (
            pa.OSFile(str(self._arrived)) as source,
            pa.OSFile(str(self._dealt), "wb") as sink,
            pa.ipc.new_file(sink, self._schema) as writer,
        ):
            for batch in merged(pa.ipc.open_stream(source), _BYTES_DEALT_AT_ONCE):
                buckets = dealer.buckets(*_split(batch))
                narrow = buckets.astype(np.min_scalar_type(len(pieces)))
                order = np.argsort(narrow, kind="stable")
                for bucket, rows in enumerate(np.split(order, np.cumsum(np.bincount(buckets)))):
                    if len(rows):
                        writer.write(batch.take(rows))
                        pieces[bucket].append(written)
                        written += 1
        return pieces


def merged(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.RecordBatch]:
    """Joins batches until they have so many bytes."""
    waiting, held = [], 0
    for batch in batches:
        waiting.append(batch)
        held += batch.nbytes
        if held >= size:
            whole = pa.concat_batches(waiting)
            waiting, held = [], 0
            yield whole
    if waiting:
        whole = pa.concat_batches(waiting)
        waiting.clear()
        yield whole


def _split(batch: pa.RecordBatch) -> tuple[pa.RecordBatch, Floats]:
    last = batch.num_columns - 1
    return batch.remove_column(last), batch.column(last).to_numpy()
