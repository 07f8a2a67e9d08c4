"""The shell of a consumer's receivers: it finds the producers, and hears or fetches from each."""

import select
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from time import monotonic

from pointstamp.errors import InputError, JobError
from pointstamp.streams import sockets
from pointstamp.streams.folder import Claim, Peer, reported
from pointstamp.streams.messages import Acknowledgement, Floor, Hello, Production
from pointstamp.streams.receiver import Applied, GapError, Receiver
from pointstamp.streams.sockets import Connection
from pointstamp.streams.spool import Spool

_SCAN_SECONDS = 0.1


@dataclass
class News:
    joined: dict[str, int] = field(default_factory=dict)
    """Each with its life."""
    productions: list[tuple[str, Production]] = field(default_factory=list)
    ended: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.joined or self.productions or self.ended)


@dataclass
class _Producer:
    peer: Peer
    claim: Claim
    receiver: Receiver
    spool: Spool
    connection: Connection | None = None
    has_more_spooled: bool = False
    """For one that does not answer: whether its spool is worth a look."""
    is_over: bool = False

    def hang_up(self) -> None:
        if self.connection:
            self.connection.socket.close()
            self.connection = None


class Subscription:
    """One run of a consumer. One thread polls it, and any may confirm and close."""

    def __init__(self, peer: Peer, drops_duplicates: bool, saved: Mapping[str, Applied]) -> None:
        self.is_closed = False
        self._peer = peer
        self._drops_duplicates = drops_duplicates
        self._producers: dict[str, _Producer] = {}
        self._lock = threading.Lock()
        self._scan_at = 0.0
        with reported(peer.stream.path):
            self._run = peer.subscribe().run
            self._receipts = peer.receipts()
            self._starts = {name: Applied(last, last) for name, last in self._receipts.items()}
            for name, applied in saved.items():
                if applied.has_begun and applied.last < self._receipts.get(name, 0):
                    raise InputError(
                        f"{peer} has acknowledged more than this job's checkpoint holds. Another "
                        "job has used its name, or the checkpoint is an old copy"
                    )
            self._starts |= {name: each for name, each in saved.items() if each.has_begun}
            self._presence = peer.show_presence(self._run)

    def have_ended(self, expected: tuple[str, ...]) -> bool:
        """Whether there is some producer, all the expected ones too, and each is over."""
        producers = self._producers
        are_here = bool(producers) and producers.keys() >= set(expected)
        return are_here and all(each.is_over for each in producers.values())

    def applied(self) -> dict[str, Applied]:
        with self._lock:
            now = {name: each.receiver.applied() for name, each in self._producers.items()}
            return self._starts | now

    def poll(self, most_seconds: float) -> News:
        ready = self._wait(most_seconds)
        news = News()
        with self._lock, reported(self._peer.stream.path, JobError):
            if self.is_closed:
                return news
            if monotonic() >= self._scan_at:
                self._scan(news)
                self._scan_at = monotonic() + _SCAN_SECONDS
            for name, producer in self._producers.items():
                try:
                    taken = self._hear(producer, ready) + self._fetch(producer, news)
                except GapError:
                    raise self._gap(producer) from None
                news.productions += [(name, production) for production in taken]
                self._acknowledge(producer)
        return news

    def confirm(self, committed: Mapping[str, Applied]) -> None:
        """This is in a commit, together with the effects of the productions that it covers."""
        with self._lock:
            for name, producer in self._producers.items():
                if name in committed:
                    producer.receiver.secure(committed[name])
                    self._acknowledge(producer)

    def close(self, has_ended: bool = False) -> None:
        """If it `has_ended`, nothing more is kept for it."""
        with self._lock:
            if self.is_closed:
                return
            self.is_closed = True
            self._presence.close()
            for producer in self._producers.values():
                producer.hang_up()
            self._peer.check_fence(self._run)
            self._write_receipts()
            if has_ended:
                self._peer.put(Claim(self._run + 1, "ended"))

    def _wait(self, most_seconds: float) -> set[int]:
        poller, seconds = select.poll(), min(most_seconds, self._scan_at - monotonic())
        with self._lock:
            for producer in self._producers.values():
                if producer.connection:
                    poller.register(producer.connection.socket, select.POLLIN)
                if producer.has_more_spooled or (
                    producer.connection and producer.receiver.must_fetch
                ):
                    seconds = 0
        return {descriptor for descriptor, _ in poller.poll(max(0, seconds) * 1000)}

    # Finding the producers

    def _scan(self, news: News) -> None:
        self._peer.check_fence(self._run)
        for peer, claim in self._peer.stream.peers("producer").items():
            producer = self._producers.get(peer.name)
            if producer is None:
                receiver = Receiver(self._drops_duplicates, self._starts.get(peer.name, Applied()))
                producer = _Producer(peer, claim, receiver, Spool(peer.path))
                self._producers[peer.name] = producer
                news.joined[peer.name] = claim.life
            elif claim != producer.claim:
                producer.hang_up()
                news.joined[peer.name] = claim.life
                producer.claim, producer.is_over = claim, False
            if not producer.connection and not producer.is_over:
                self._reach(producer)
        self._write_receipts()

    def _reach(self, producer: _Producer) -> None:
        if producer.claim.state == "running":
            producer.connection = sockets.connect(producer.peer.socket(producer.claim.run))
        if producer.connection:
            hello = Hello(self._peer.name, self._run, producer.receiver.acknowledged)
            producer.connection.send([hello])
        producer.has_more_spooled = not producer.connection

    # Taking productions

    def _hear(self, producer: _Producer, ready: set[int]) -> list[Production]:
        connection, taken = producer.connection, []
        if connection and connection.socket.fileno() in ready:
            for message in connection.receive():
                if isinstance(message, Production):
                    taken += producer.receiver.receive(message)
                elif isinstance(message, Floor):
                    taken += producer.receiver.hear(message)
        if connection and connection.is_broken:
            producer.hang_up()
        return taken

    def _fetch(self, producer: _Producer, news: News) -> list[Production]:
        receiver = producer.receiver
        is_told_to = producer.connection is not None and receiver.must_fetch
        if not is_told_to and not producer.has_more_spooled:
            return []
        is_removed = producer.claim.state == "removed"
        spooled = [] if is_removed else producer.spool.after(receiver.last)
        producer.has_more_spooled = bool(spooled) and not is_told_to
        taken = []
        for production in spooled:
            self._skip(producer, production.previous)
            if production.id > receiver.last:
                taken += receiver.receive(production)
        if is_told_to and not spooled:
            if receiver.has_begun:
                raise GapError
            producer.hang_up()  # They were collected while this consumer was joining.
        elif not spooled and producer.claim.state != "running":
            if not is_removed:
                self._skip(producer, producer.claim.last)
            producer.is_over = True
            news.ended.append(producer.peer.name)
            self._tidy_after(producer)
        return taken

    def _skip(self, producer: _Producer, gone: int) -> None:
        """What was collected before a consumer began is no loss. What a segment has lost is."""
        receiver = producer.receiver
        if gone > receiver.last and not producer.spool.has_passed_over(receiver.last):
            raise GapError
        receiver.skip(gone)

    def _gap(self, producer: _Producer) -> JobError:
        self._peer.check_fence(self._run)
        return JobError(
            f"{self._peer} needs records of producer {producer.peer.name!r} that are no longer "
            "there. Files of the stream were deleted or cut short, or another job has used one "
            "of these names"
        )

    # Acknowledging

    def _acknowledge(self, producer: _Producer) -> None:
        if producer.connection:
            owed = producer.receiver.take_acknowledgement()
            producer.connection.send([] if owed is None else [Acknowledgement(owed)])

    def _write_receipts(self) -> None:
        """These reach a producer that is down, and let anyone tidy up after one that has ended."""
        now = {name: each.last for name, each in self._starts.items()}
        now |= {name: each.receiver.acknowledged for name, each in self._producers.items()}
        moved = {name: last for name, last in now.items() if last > self._receipts.get(name, 0)}
        if not moved:
            return
        self._receipts |= moved
        self._peer.write_receipts(self._run, self._receipts)
        for name, last in moved.items():
            if producer := self._producers.get(name):
                producer.receiver.table.collect(last)
                self._tidy_after(producer)

    def _tidy_after(self, producer: _Producer) -> None:
        if producer.claim.state == "ended":
            gone = self._peer.stream.least_receipts().get(producer.peer.name, 0)
            producer.spool.collect_ended(producer.claim.run, producer.claim.last, gone)
