"""A topic as an input with event time. Its partitions and offsets are Kafka's own."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pointstamp.io.kafka.decoding import Decoder
from pointstamp.io.kafka.offsets import Place
from pointstamp.io.marks import Ended, FromPartition, Partitions
from pointstamp.io.source import Advance, Bookmark, Item

if TYPE_CHECKING:
    from pointstamp.io.kafka.client.fetcher import Fetcher


def read_events(fetcher: "Fetcher", decoder: Decoder) -> Iterator[Item]:
    claimed: set[int] = set()
    ended: set[int] = set()
    while True:
        for partition in sorted(fetcher.offsets.keys() - claimed):
            claimed.add(partition)
            yield Partitions([partition])
            yield FromPartition(partition, fetcher.offsets[partition])
        for partition in sorted(fetcher.ended - ended):
            ended.add(partition)
            yield Ended(partition)
        if fetcher.has_ended:
            return
        yield from _fetch(fetcher, decoder)


def _fetch(fetcher: "Fetcher", decoder: Decoder) -> Iterator[Item]:
    before = dict(fetcher.offsets)
    messages, runs = fetcher.fetch()
    if messages:
        batch, start = decoder.decode(messages), 0
        yield Bookmark(Place(offsets=before, runs=runs, epoch=0))
        for partition, offset, count in runs:
            yield FromPartition(partition, offset)
            yield batch[start : start + count]
            start += count
        yield Advance()
    if fetcher.offsets != before:
        yield Bookmark(Place(offsets=dict(fetcher.offsets), runs=[], epoch=0))
