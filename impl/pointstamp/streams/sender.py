"""The sender's half of the rules of delivery. It has no socket, file, thread or clock.

A production is *held* in memory until every consumer has acknowledged it, or until it is in the
spool. Either way it is then *safe*, and upstream may forget what caused it.
"""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from pointstamp.streams.messages import Floor, Parcel, Production, id_before, run_of

RETRY_SECONDS = 0.2
STRAGGLER_SECONDS = 0.25
MOST_HELD_BYTES = 16 << 20


class Outstanding(NamedTuple):
    """What a commit saves of a sender."""

    last: int = 0
    total: int = 0
    held: Sequence[Production] = ()


class Spooled(NamedTuple):
    """The productions in a spool: those after one id, up to another."""

    previous: int
    last: int
    total: int


@dataclass
class _Channel:
    sent: int = 0
    floor: Floor | None = None
    retry_at: float | None = None


class Sender:
    def __init__(
        self, run: int, is_weak: bool, saved: Outstanding, spooled: Spooled | None
    ) -> None:
        self.last, self.total = max(saved[:2], spooled[1:] if spooled else (0, 0))
        self.spooled = spooled.last if spooled else 0
        self.held = [each for each in saved.held if each.id > self.spooled]
        self.sealed = self.last
        """The last id that a commit covers."""
        self.gone = spooled.previous if spooled and self.spooled == self.safe else self.safe
        self.heard: dict[str, int] = {}
        """For each consumer, the last id that it has acknowledged."""
        self._run = run
        self._issued = id_before(run)
        self._is_weak = is_weak
        self._channels: dict[str, _Channel] = {}
        self._held_bytes = sum(len(each.parcel.body) for each in self.held)
        self._noticed: tuple[int, float] = (0, 0)
        """An id, and a time by which all up to it could be sent."""

    @property
    def safe(self) -> int:
        return self.held[0].previous if self.held else self.last

    # Producing

    def produce(self, parcel: Parcel) -> None:
        production = Production(self._issued + 1, self.last, self.total + parcel.records, parcel)
        self._held_bytes += len(parcel.body)
        # Ctrl-C can raise after any call, so none comes between these changes.
        self._issued = self.last = production.id
        self.total = production.total
        self.held.append(production)

    def outstanding(self) -> Outstanding:
        return Outstanding(self.last, self.total, tuple(self.held))

    def seal(self, last: int) -> None:
        """The productions up to this id have been committed."""
        self.sealed = max(self.sealed, last)

    # Sending

    @property
    def sendable(self) -> int:
        """The last id that may leave this process."""
        return self.last if self._is_weak else self.sealed

    def connect(self, consumer: str) -> None:
        self.heard.setdefault(consumer, 0)
        self._channels[consumer] = _Channel()

    def due(self, consumer: str, now: float) -> list[Production | Floor]:
        """What to send now: the news, and after a while all that is unacknowledged, again."""
        channel, heard = self._channels[consumer], self.heard.get(consumer, 0)
        if self._must_retry(channel, now):
            channel = self._channels[consumer] = _Channel()
        if channel.retry_at is None and heard < self.sendable:
            channel.retry_at = now + RETRY_SECONDS
        floor = Floor(heard, self.gone, self.spooled)
        news: list[Production | Floor] = [] if floor == channel.floor else [floor]
        news += self.held[self._count(max(channel.sent, heard)) : self._count(self.sendable)]
        channel.sent, channel.floor = self.sendable, floor
        return news

    def _must_retry(self, channel: _Channel, now: float) -> bool:
        return channel.retry_at is not None and now >= channel.retry_at

    # Forgetting

    def hear(self, consumer: str, acknowledged: int) -> None:
        # A later run's id says nothing of what this run, a zombie, has produced meanwhile.
        if self.heard.get(consumer, 0) < acknowledged and run_of(acknowledged) <= self._run:
            self.heard[consumer] = acknowledged
            if channel := self._channels.get(consumer):
                channel.retry_at = None

    def release(self, consumers: Collection[str]) -> None:
        """Forget what all these have acknowledged. With no consumer, all is kept for the first."""
        self.heard = {name: self.heard.get(name, 0) for name in consumers}
        least = min(self.heard.values(), default=0)
        self.gone = max(self.gone, min(least, self.sendable))
        self._drop(self.gone)

    def has_stragglers(self, now: float) -> bool:
        """Whether what is held has waited too long, or is too much, and should be spooled."""
        if self._noticed[0] <= self.safe:
            self._noticed = self.sendable, now
        is_late = now >= self._noticed[1] + STRAGGLER_SECONDS
        return self.safe < self.sendable and (is_late or self._held_bytes > MOST_HELD_BYTES)

    def stragglers(self) -> list[Production]:
        return self.held[: self._count(self.sendable)]

    def note_spooled(self, last: int) -> None:
        self.spooled = last
        self._drop(last)

    def _drop(self, last: int) -> None:
        count = self._count(last)
        self._held_bytes -= sum(len(each.parcel.body) for each in self.held[:count])
        del self.held[:count]

    def _count(self, last: int) -> int:
        """How many of the held productions are no later than this id."""
        return bisect_right(self.held, last, key=attrgetter("id"))
