"""What a consumer's input is given for the news of its stream."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pointstamp.io.marks import BringsWatermarks, Ended, FromPartition, Idle, Partitions, Watermark
from pointstamp.io.source import Advance, Item
from pointstamp.streams.messages import Parcel
from pointstamp.streams.vetting import Vetter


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

    def records(self, vetter: Vetter) -> Iterator[Item]:
        """An epoch ends wherever a producer's did."""
        for producer, parcel in self.parcels:
            yield from vetter.batches(producer, parcel)
            if parcel.ends_epoch:
                yield Advance()

    def events(self, vetter: Vetter) -> Iterator[Item]:
        """The lot is one epoch."""
        items: list[Any] = [BringsWatermarks(), Partitions(self.joined)] if self.joined else []
        for partition, parcel in self.parcels:
            for batch in vetter.batches(partition, parcel):
                items.append(FromPartition(partition))
                if isinstance(batch, list):
                    items += batch
                else:
                    yield from (items, batch)
                    items = []
            if (watermark := vetter.watermark(partition, parcel)) is not None:
                items.append(Watermark(watermark, partition))
            if parcel.is_idle:
                items.append(Idle(partition))
        yield items + [Ended(partition) for partition in self.ended]
        yield Advance()
