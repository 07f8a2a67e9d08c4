"""A topic as an input. Offsets are kept in the job's checkpoints, and not in Kafka."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from pointstamp.errors import CheckpointError, InputError
from pointstamp.io.kafka.decoding import FIELDS, Decoder
from pointstamp.io.kafka.events import read_events
from pointstamp.io.kafka.layout import Format, Layout, checked_layout
from pointstamp.io.kafka.offsets import Origin, Place, merged
from pointstamp.io.kafka.topic import (
    DEFAULT_TIMEOUT,
    Config,
    KafkaFailureError,
    Topic,
    check_choice,
    check_seconds,
)
from pointstamp.io.marks import PartitionName, Partitions
from pointstamp.io.source import Advance, Bookmark, Cutting, Item, Position, Source, SourceContext

if TYPE_CHECKING:
    from pointstamp.io.kafka.client.fetcher import Fetcher

_LOGGER = logging.getLogger("pointstamp")


class KafkaSource(Source):
    """Reads a Kafka topic, whose partitions the workers share. See :doc:`kafka` for the options.

    :param brokers: ``HOST:PORT``, with commas between several.
    :param config: the client's settings, or the path of a file of them.
    """

    parallel = True
    replayable = True

    def __init__(
        self,
        brokers: str,
        topic: str,
        *,
        format: Format = "json",
        key_format: Format = "text",
        fields: Sequence[str] = ("value",),
        start: Literal["earliest", "latest"] = "earliest",
        bounded: bool = False,
        epoch_seconds: float | None = None,
        skip: Iterable[tuple[int, int]] = (),
        skip_lost: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
        config: Config = None,
    ) -> None:
        check_choice("start", start, ("earliest", "latest"))
        if epoch_seconds is not None:
            check_seconds("epoch_seconds", epoch_seconds)
        self.bounded = bounded
        self._topic = Topic(brokers, topic, config, timeout)
        self._layout = checked_layout(fields, FIELDS, format, key_format)
        self._start = start
        self._epoch_seconds = epoch_seconds or (None if bounded else 1.0)
        self._skip = frozenset((partition, offset) for partition, offset in skip)
        self._skip_lost = skip_lost

    def read(self, context: SourceContext) -> Iterator[Item]:
        return self._pinned().read(context)

    def _pinned(self) -> "PinnedSource":
        """The source of one job, which starts now."""
        from pointstamp.io.kafka.client.cluster import Cluster

        with _reported(self._topic), closing(Cluster(self._topic)) as cluster:
            topic_id, partitions = cluster.describe()
            ends = cluster.offsets("latest", range(partitions))
            is_late = self._start == "latest"
            starts = ends if is_late else cluster.offsets("earliest", range(partitions))
        origin = Origin(
            self._topic.name,
            topic_id,
            starts,
            ends if self.bounded else None,
            self._epoch_seconds,
            time.time(),
        )
        return PinnedSource(self._topic, self._layout, origin, self._skip, self._skip_lost)


@dataclass
class PinnedSource(Source):
    """Its origin is its `_kind`, which a job stores before it reads anything. So a crash before
    the first checkpoint moves neither its start nor its end."""

    topic: Topic
    layout: Layout
    origin: Origin
    skip: frozenset[tuple[int, int]]
    skip_lost: bool

    parallel = True
    replayable = True
    _cutting = Cutting.AS_FETCHED

    def __post_init__(self) -> None:
        self.bounded = self.origin.ends is not None
        self._fetcher: Fetcher | None = None

    def _has_backlog(self, partition: PartitionName) -> bool:
        return self._fetcher is None or self._fetcher.has_backlog(int(partition))

    @property
    def _kind(self) -> str:
        return self.origin.as_kind()

    def _as_kind(self, kind: str | None) -> Source:
        first = Origin.of_kind(kind)
        if first is None:
            return self
        if change := _change(first, self.origin):
            raise CheckpointError(
                f"cannot continue {self.topic}: {change}. Start afresh in another folder"
            )
        return replace(self, origin=first)

    def resume(self, positions: Sequence[Position], readers: int) -> Sequence[Position]:
        return [Position(merged(positions))] * readers

    def read(self, context: SourceContext) -> Iterator[Item]:
        from pointstamp.io.kafka.client.fetcher import Fetcher

        if context.epoch_size and context.reader == 0 and not context.event_time:
            _LOGGER.warning("--epoch-size does not cut %s; epoch_seconds does", self.topic)
        place: Place = context.bookmark or merged([])
        if context.event_time:
            # Before any reader has a record, and however long this one takes to connect.
            yield Partitions(list(range(len(self.origin.starts))))
        with _reported(self.topic):
            decoder = Decoder(self.layout, context.schema, context._intake)
            fetcher = Fetcher(self.topic, self.origin, place["offsets"], self.skip, self.skip_lost)
            self._fetcher = fetcher
            with closing(fetcher):
                fetcher.begin(context.reader, context.readers)
                if context.event_time:
                    yield from read_events(fetcher, decoder)
                else:
                    yield from _read_records(fetcher, decoder, _Clock(self.origin, place["epoch"]))


def _read_records(fetcher: "Fetcher", decoder: Decoder, clock: "_Clock") -> Iterator[Item]:
    epoch = 0
    while not fetcher.has_ended:
        before = dict(fetcher.offsets)
        messages, runs = fetcher.fetch()
        if (now := clock.epoch()) > epoch:
            epoch = now
            yield Bookmark(Place(offsets=before, runs=[], epoch=epoch))
            yield Advance(epoch)
        if messages:
            batch = decoder.decode(messages)
            yield Bookmark(Place(offsets=before, runs=runs, epoch=epoch))
            yield batch
        if fetcher.offsets != before:
            yield Bookmark(Place(offsets=dict(fetcher.offsets), runs=[], epoch=epoch))


class _Clock:
    """Epochs go by while a job is down. Records that are read again thus never fall in an epoch
    that an at-least-once output has finished."""

    def __init__(self, origin: Origin, least_epoch: int) -> None:
        self._seconds = origin.epoch_seconds
        elapsed = max(time.time() - origin.time, least_epoch * (self._seconds or 0))
        self._began = time.monotonic() - elapsed

    def epoch(self) -> int:
        return int((time.monotonic() - self._began) / self._seconds) if self._seconds else 0


def _change(first: Origin, now: Origin) -> str | None:
    if first.topic != now.topic:
        return f"the job has been reading the topic {first.topic!r}"
    if first.topic_id != now.topic_id:
        return "it was deleted and made again since the job began, or this is another cluster"
    if (first.ends is None) != (now.ends is None):
        return f"the job began with bounded={str(first.ends is not None).lower()}"
    if first.epoch_seconds != now.epoch_seconds:
        return f"the job began with epoch_seconds={first.epoch_seconds}"
    return None


@contextmanager
def _reported(topic: Topic) -> Iterator[None]:
    try:
        yield
    except KafkaFailureError as error:
        raise InputError(f"cannot read {topic}: {error}") from None
