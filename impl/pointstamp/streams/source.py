"""An input that consumes a stream."""

import math
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pointstamp.errors import CheckpointError, PointstampError
from pointstamp.io.marks import PartitionName
from pointstamp.io.source import Advance, Bookmark, Cutting, Item, Source, SourceContext
from pointstamp.runtime.supervisor import JobEndedError
from pointstamp.streams.folder import StreamFolder
from pointstamp.streams.lots import Lot
from pointstamp.streams.passage import Passage
from pointstamp.streams.receiver import Applied
from pointstamp.streams.subscription import News, Subscription
from pointstamp.streams.urls import Consuming, peer_name
from pointstamp.streams.vetting import Vetter

_BUSY_POLL_SECONDS = 0.01


class StreamSource(Source):
    """Its bookmarks hold the duplicate tables. Their keys are a stored format.

    A job can commit between any two things that a source yields. So the bookmark that first counts
    a lot as applied comes before the lot, and holds it. A resumed job yields it again from there.
    """

    replayable = True
    _cutting = Cutting.AS_FETCHED

    def __init__(self, options: Consuming) -> None:
        self.bounded = options.bounded
        self._options = options
        self._subscription: Subscription | None = None
        self._passage: Passage | None = None
        self._lock = threading.Lock()
        self._partitions: dict[str, str] = {}
        """The partition that each producer now is."""
        self._busy: set[str] | None = None
        """The partitions that had productions in the last poll, once there has been one."""

    @property
    def _kind(self) -> str:
        return "a stream"

    @property
    def _volatile(self) -> bool:
        """It could be had again, but logging lets it be acknowledged before the next checkpoint."""
        return True

    def _has_backlog(self, partition: PartitionName) -> bool:
        return self._busy is None or partition in self._busy

    def join(self, input_name: str, job: str | None, saved: Any, passage: Passage | None) -> None:
        """Become a consumer. `saved` is the last bookmark that was committed."""
        options = self._options
        name = peer_name(options.name, "consumer", input_name, job)
        stream = StreamFolder(options.folder, create=saved is None)
        peer = stream.peer("consumer", name)
        if saved:
            stream.check_identity(saved["stream"])
            if saved["consumer"] != name:
                raise CheckpointError(
                    f"input {input_name!r} was consumer {saved['consumer']!r}, and cannot resume "
                    f"as {name!r}"
                )
            if (claim := peer.newest()) and claim.state == "removed":
                raise CheckpointError(f"{peer} has been removed, so its job cannot resume")
        self._partitions = dict(saved["partitions"]) if saved else {}
        self._identity = {"stream": stream.identity, "consumer": name}
        self._passage = passage
        self._subscription = Subscription(peer, options.duplicates == "drop", _applied(saved))

    def confirm(self, bookmark: Any) -> None:
        """Acknowledge all that a bookmark covers."""
        if self._subscription and bookmark:
            self._subscription.confirm(_applied(bookmark))

    def leave(self, has_finished: bool) -> None:
        """A consumer without a name of its own can never read again once its job has finished."""
        if self._subscription:
            if self._passage and has_finished:
                self._passage.waits_for_end = False
            self._confirm_what_has_passed()
            with suppress(PointstampError, OSError):  # The producers only keep more than they need.
                self._subscription.close(has_ended=has_finished and not self._options.name)

    def read(self, context: SourceContext) -> Iterator[Item]:
        subscription, expected = self._subscription, self._options.producers
        assert subscription
        vetter = Vetter(context, skips=self._options.unfit == "skip")
        items_of = Lot.events if context.event_time else Lot.records
        if context.bookmark and context.bookmark["lot"]:
            yield from items_of(Lot.from_stored(context.bookmark["lot"]), vetter)
            yield Bookmark(context.bookmark | {"lot": None})
        awaited = [name for name in expected if name not in self._partitions]
        is_epoch_open = False
        while not (self.bounded and subscription.have_ended(expected)):
            self._confirm_what_has_passed()
            is_waiting = self._passage and self._passage.is_waiting
            news = subscription.poll(_BUSY_POLL_SECONDS if is_waiting else math.inf)
            if subscription.is_closed:
                raise JobEndedError("the job has ended")
            lot = self._lot(news, awaited)
            self._busy = {partition for partition, _ in lot.parcels}
            if news or awaited:
                awaited = []
                bookmark = self._bookmark(subscription)
                yield Bookmark(bookmark | {"lot": lot.stored()})
                for item in items_of(lot, vetter):
                    is_epoch_open = not isinstance(item, Advance)
                    yield item
                yield Bookmark(bookmark)
                with self._lock:
                    if self._passage:
                        self._passage.expect(bookmark, is_epoch_open)

    def _lot(self, news: News, awaited: list[str]) -> Lot:
        """A partition that has ended stays so. A producer that then comes back is a new one."""
        joined, ended = list(awaited), []
        for name, life in news.joined.items():
            partition = f"{name}@{life}" if life else name
            if (earlier := self._partitions.get(name, name)) != partition:
                ended.append(earlier)
            self._partitions[name] = partition
            joined.append(partition)
        parcels = [(self._partitions[name], each.parcel) for name, each in news.productions]
        return Lot(joined, parcels, ended + [self._partitions[name] for name in news.ended])

    def _bookmark(self, subscription: Subscription) -> dict[str, Any]:
        applied = {name: tuple(each) for name, each in subscription.applied().items()}
        partitions = dict(self._partitions)
        return {**self._identity, "applied": applied, "partitions": partitions, "lot": None}

    def _confirm_what_has_passed(self) -> None:
        with self._lock:
            if self._passage:
                self.confirm(self._passage.passed())


def _applied(bookmark: Any) -> dict[str, Applied]:
    return {name: Applied(*each) for name, each in bookmark["applied"].items()} if bookmark else {}
