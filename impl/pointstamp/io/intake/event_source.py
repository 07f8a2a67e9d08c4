"""The source of an input with event time, as checkpoints see it.

A job counts the marks that it takes along with the records, and a source knows only its records.
So each position holds a `Place`, from which the source's own position can be worked out.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from pointstamp.errors import InputError
from pointstamp.io.intake.declaration import Intake
from pointstamp.io.intake.pace import Pace
from pointstamp.io.marks import PartitionName
from pointstamp.io.source import Cutting, Item, Position, Source, SourceContext


@dataclass(frozen=True)
class Place:
    """Where one reader is. Checkpoints store its fields."""

    bookmark: Any = None
    epoch: int = 0
    """The source's own, at the bookmark."""
    taken: int = 0
    """How many of the records after the bookmark the job has."""
    precedes_records: bool = False
    """Whether what the job takes next adds to `taken`, as marks do not."""
    partition: PartitionName | None = None
    offset: int = 0
    offsets: Mapping[PartitionName, int] = field(default_factory=dict)
    """With the two before it, the state of the `Numberer`. It is that at the bookmark if the source
    will yield the same records again, and else the latest."""
    watched: tuple[PartitionName, ...] = ()
    """The partitions that may yet fall idle."""
    earlier_readers: tuple[int, ...] = ()
    """How many readers each earlier generation had."""
    is_by_reader: bool = False
    """Whether a partition has been declared for each reader."""

    @classmethod
    def at(cls, position: Position) -> "Place":
        place = cls(**position.bookmark or {})
        taken = place.taken + position.records * place.precedes_records
        return replace(place, taken=taken, precedes_records=False)

    @property
    def of_source(self) -> Position:
        return Position(self.bookmark, self.epoch, self.taken)


class EventSource(Source):
    """Stands in for the source that an input is bound to. An `Injector` feeds what it yields."""

    def __init__(self, name: str, source: Source, intake: Intake, pace: Pace) -> None:
        if source.parallel and intake.partition and source._cutting is not Cutting.BY_SIZE:
            raise InputError(
                f"input {name!r} takes its partitions from its records, but its source has several "
                "readers, whose records are in no common order. Leave out partition=, so that the "
                "source's own partitions count"
            )
        self.name = name
        self.source = source
        self.intake = intake
        self.pace = pace
        self.parallel = source.parallel
        self.bounded = source.bounded
        self.replayable = source.replayable

    def read(self, context: SourceContext) -> Iterator[Item]:
        return self.source.read(context)

    def resume(self, positions: Sequence[Position], readers: int) -> Sequence[Position]:
        places = list(map(Place.at, positions))
        starts = self.source.resume([place.of_source for place in places], readers)
        if readers != len(places):
            places = [_next_generation(places)] * readers
        # A partition's later records must not fall in an earlier epoch, whoever reads them now.
        unused_epoch = max(position.epoch for position in positions) + 1
        return [
            Position(vars(_moved(place, start)), unused_epoch if self.pace.is_live else start.epoch)
            for place, start in zip(places, starts, strict=True)
        ]

    def _columns(self, context: SourceContext) -> list[pa.Schema] | None:
        return self.source._columns(context)

    def _local_files(self) -> list[tuple[Path, int]]:
        return self.source._local_files()

    @property
    def _kind(self) -> str:
        return self.source._kind + _WITH_EVENT_TIME

    def _as_kind(self, kind: str | None) -> Source:
        source = self.source._as_kind(kind and kind.removesuffix(_WITH_EVENT_TIME))
        return EventSource(self.name, source, self.intake, self.pace)

    @property
    def _volatile(self) -> bool:
        return self.source._volatile

    def _evidence(self, positions: Sequence[Position], is_closed: bool, earlier: Any) -> Any:
        own = [Place.at(position).of_source for position in positions]
        return self.source._evidence(own, is_closed, earlier)

    def _verify(self, evidence: Any) -> None:
        self.source._verify(evidence)


_WITH_EVENT_TIME = ", with event time"


def _next_generation(places: Sequence[Place]) -> Place:
    return Place(
        offset=max(place.offset + place.taken for place in places),
        earlier_readers=(*places[0].earlier_readers, len(places)),
        is_by_reader=any(place.is_by_reader for place in places),
    )


def _moved(place: Place, start: Position) -> Place:
    """`resume` may have moved the bookmark past records that were taken."""
    offset = place.offset + max(0, place.taken - start.records)
    return replace(
        place, bookmark=start.bookmark, epoch=start.epoch, taken=start.records, offset=offset
    )
