"""What a consumer's input is given for the news of its stream."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pointstamp.batches import as_rows
from pointstamp.io.marks import Ended, FromPartition, Partitions, Watermark
from pointstamp.io.source import Advance, Item, SourceContext
from pointstamp.runtime.codec import decode_batch
from pointstamp.streams.messages import Parcel
from pointstamp_spec.vertex import Batch


class Lot(NamedTuple):
    """News, in terms of partitions. A bookmark stores it as plain tuples."""

    joined: list[str]
    parcels: list[tuple[str, Parcel]]
    ended: list[str]

    def stored(self) -> tuple[Any, ...]:
        return self.joined, [(name, *parcel) for name, parcel in self.parcels], self.ended

    @classmethod
    def from_stored(cls, stored: tuple[Any, ...]) -> "Lot":
        joined, parcels, ended = stored
        return cls(joined, [(name, Parcel(*fields)) for name, *fields in parcels], ended)

    def items(self, context: SourceContext) -> Iterator[Item]:
        return self._events(context) if context.event_time else self._records(context)

    def _records(self, context: SourceContext) -> Iterator[Item]:
        """An epoch ends wherever a producer's did."""
        for _, parcel in self.parcels:
            if parcel.records:
                yield _batch(parcel, context)
            if parcel.ends_epoch:
                yield Advance()

    def _events(self, context: SourceContext) -> Iterator[Item]:
        """The lot is one epoch."""
        items: list[Any] = [Partitions(self.joined)] if self.joined else []
        for partition, parcel in self.parcels:
            if parcel.records:
                items.append(FromPartition(partition))
                if isinstance(batch := _batch(parcel, context), list):
                    items += batch
                else:
                    yield from (items, batch)
                    items = []
            if parcel.watermark is not None:
                items.append(Watermark(parcel.watermark, partition))
        yield items + [Ended(partition) for partition in self.ended]
        yield Advance()


def _batch(parcel: Parcel, context: SourceContext) -> Batch:
    batch = decode_batch(parcel.body, f"input {context.input!r}")
    return batch if context.schema is not None or context.prefers_arrow else as_rows(batch)
