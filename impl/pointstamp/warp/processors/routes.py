"""Where a phase sends its rows. A bucket is a number, and each is on one worker."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pointstamp.support.ipc import pack
from pointstamp.warp.processors.batches import WORTHWHILE_ROWS, Batches, coalesced
from pointstamp.warp.processors.keys import hashes
from pointstamp.warp.processors.steps import KEY

MIXER, EVERYONE, CLIENT = -1, -2, -3

Parcel: TypeAlias = tuple[int, bytes]
"""A bucket, and a packed batch for it."""

_MIXER_BYTES = 1 << 20


@dataclass(frozen=True)
class To:
    bucket: int

    def parcels(self, batches: Batches, spares_exchange: bool = False) -> Iterator[Parcel]:
        for batch in batches:
            for start in range(0, len(batch), 4 * WORTHWHILE_ROWS):
                yield self.bucket, pack(batch.slice(start, 4 * WORTHWHILE_ROWS))

    def __str__(self) -> str:
        names = {MIXER: "the mixer", EVERYONE: "every worker", CLIENT: "the client"}
        return f"send to {names[self.bucket]}"


@dataclass(frozen=True)
class ByKey:
    buckets: int
    may_mix: bool = True
    """Whether one worker can do what follows, if the rows are few."""

    def parcels(self, batches: Batches, spares_exchange: bool = False) -> Iterator[Parcel]:
        """If it `spares_exchange`, a result that turns out small goes whole to the mixer."""
        batches = coalesced(batches)
        held: list[pa.RecordBatch] = []
        size = 0
        while spares_exchange and self.may_mix and size <= _MIXER_BYTES:
            if (batch := next(batches, None)) is None:
                yield from To(MIXER).parcels(iter(held))
                return
            held.append(batch)
            size += batch.get_total_buffer_size()
        for batch in chain(held, batches):
            buckets = (_stirred(hashes([batch[KEY]])) % self.buckets).astype(np.int16)
            by_bucket = batch.take(np.argsort(buckets, kind="stable"))
            start = 0
            for bucket, rows in enumerate(np.bincount(buckets).tolist()):
                if rows:
                    yield bucket, pack(by_bucket.slice(start, rows))
                start += rows

    def __str__(self) -> str:
        otherwise = ", or send to the mixer if small" if self.may_mix else ""
        return f"exchange by key among {self.buckets} buckets{otherwise}"


def _stirred(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """An integer is its own hash, and ids are often multiples of something."""
    return (values * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
