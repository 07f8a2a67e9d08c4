"""A sender's shell: its socket, its spool, and the thread that hears the consumers."""

import logging
import select
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from time import monotonic

from pointstamp.errors import JobError, PointstampError
from pointstamp.streams import sockets
from pointstamp.streams.folder import Claim, Peer, State, reported
from pointstamp.streams.messages import Acknowledgement, Hello, Parcel
from pointstamp.streams.sender import Outstanding, Sender
from pointstamp.streams.sockets import Connection
from pointstamp.streams.spool import SpoolWriter
from pointstamp.streams.urls import Producing
from pointstamp.support.waiting import SignalSafeCondition

_LOGGER = logging.getLogger("pointstamp")

_TICK_SECONDS = 0.025
_IDLE_TICKS = 10
_WARN_AFTER_SECONDS = 1.0


class Publisher:
    """One run of a producer. Any thread may call it."""

    def __init__(
        self,
        peer: Peer,
        options: Producing,
        saved: Outstanding,
        on_error: Callable[[PointstampError], None] = lambda error: None,
    ) -> None:
        """`on_error` hears of a failure that its own thread has met."""
        self._peer = peer
        self._on_error = on_error
        self._most_bytes = options.backlog * (1 << 20)
        self._changed = SignalSafeCondition()
        self._error: PointstampError | None = None
        self._is_closed = False
        self._is_committing = False
        """It stays true if Ctrl-C breaks a commit, which the next tick or call then finishes."""
        self._connections: dict[Connection, Hello | None] = {}
        with reported(peer.stream.path):
            claim = peer.claim("running")
            self._run, self._life = claim.run, claim.life
            self._spool = SpoolWriter(peer.path, claim.run)
            if claim.last > saved.last:
                saved = Outstanding(claim.last, claim.total)
            is_weak = options.productions == "weak"
            self._sender = Sender(claim.run, is_weak, saved, self._spool.recover())
            for stale in peer.path.glob("socket-*"):
                run = stale.name.removeprefix("socket-")
                if run.isdecimal() and int(run) < claim.run:
                    stale.unlink(missing_ok=True)
            self._listener = sockets.listen(peer.socket(claim.run))
            self._presence = peer.show_presence(claim.run)
        self._thread = threading.Thread(target=self._serve, name="pointstamp-stream", daemon=True)
        self._thread.start()

    @property
    def last(self) -> int:
        return self._sender.last

    @property
    def total(self) -> int:
        return self._sender.total

    @property
    def safe(self) -> int:
        """Everything up to this id has been acknowledged by all, or spooled."""
        with self._changed:
            return 0 if self._error else self._sender.safe

    def produce(self, parcels: Sequence[Parcel]) -> None:
        """Weak productions are sent now."""
        with self._changed, self._working():
            for parcel in parcels:
                self._sender.produce(parcel)
            self._send()

    def outstanding(self) -> Outstanding:
        with self._changed:
            return self._sender.outstanding()

    def seal(self, last: int) -> None:
        """A checkpoint has committed the productions up to this id."""
        with self._changed, self._working():
            self._sender.seal(last)
            self._send()

    def commit(self, parcel: Parcel) -> None:
        """Produce, with the spool in place of a checkpoint."""
        with self._changed, self._working():
            self._is_committing = True
            self._sender.produce(parcel)
            self._finish_commit()

    def flush(self) -> None:
        """Make all that could be sent safe."""
        with self._changed, self._working():
            if self._is_committing:
                self._finish_commit()
            self._release()
            self._spool_stragglers()

    def wait_for_room(self, gives_up: Callable[[], bool] = lambda: False) -> None:
        with self._changed, self._working():
            if self._sender.has_stragglers(monotonic()):
                self.flush()
            warn_at: float | None = monotonic() + _WARN_AFTER_SECONDS
            while self._is_full() and not (self._error or self._is_closed or gives_up()):
                if warn_at and monotonic() > warn_at:
                    warn_at = None
                    _LOGGER.warning("%s has a full backlog: %s", self._peer, self._awaited())
                self._changed.wait(_TICK_SECONDS)
            if self._error:
                raise self._error

    def close(self, has_ended: bool) -> None:
        """What is unacknowledged stays in the spool, where the consumers will find it."""
        if self._is_closed:
            return
        try:
            with self._changed, self._working():
                self._is_closed = True
                self.flush()
                if self._sender.safe == self._sender.last:
                    self._leave(has_ended)
        finally:
            self._is_closed = True
            self._thread.join()
            for connection in self._connections:
                connection.socket.close()
            self._listener.close()
            self._presence.close()
            with suppress(OSError):
                self._peer.socket(self._run).unlink()

    @contextmanager
    def _working(self) -> Iterator[None]:
        """After a failure it is not known what the spool holds, so nothing more is done.

        The caller takes the lock: Ctrl-C could leave this generator suspended with it.
        """
        if self._error:
            raise self._error
        try:
            with reported(self._peer.stream.path, JobError):
                yield
        except PointstampError as error:
            self._error = error
            raise

    def _leave(self, has_ended: bool) -> None:
        sender = self._sender
        state: State = "ended" if has_ended else "running"
        if not self._peer.put(Claim(self._run + 1, state, sender.last, sender.total, self._life)):
            self._peer.check_fence(self._run)
        self._spool.collect(sender.gone, keeps_end=False)

    def _is_full(self) -> bool:
        sender = self._sender
        return sender.gone < sender.spooled and self._spool.total_size > self._most_bytes

    def _awaited(self) -> str:
        heard = self._sender.heard
        if not heard:
            return "it waits for the stream's first consumer"
        slowest = min(heard, key=heard.__getitem__)
        return f"it waits for consumer {slowest!r} to catch up, or to be removed"

    # Keeping and forgetting

    def _finish_commit(self) -> None:
        # A newer run has counted the spool, and will send again whatever is added to it now.
        self._peer.check_fence(self._run)
        self._spool.append(self._sender.held)
        self._peer.check_fence(self._run)
        self._sender.seal(self._sender.last)
        self._send()
        self._sender.note_spooled(self._sender.last)
        self._is_committing = False

    def _release(self) -> None:
        receipts = self._peer.stream.receipts()
        for consumer, acknowledged in receipts.items():
            self._sender.hear(consumer, acknowledged.get(self._peer.name, 0))
        self._peer.check_fence(self._run)
        self._sender.release(receipts)
        self._spool.collect(self._sender.gone)

    def _spool_stragglers(self) -> None:
        if stragglers := self._sender.stragglers():
            self._spool.append(stragglers)
            # A newer run may have looked at the spool already.
            self._peer.check_fence(self._run)
            self._sender.note_spooled(stragglers[-1].id)
            self._send()

    # The consumers

    def _serve(self) -> None:
        tick_at, ticks = 0.0, 0
        try:
            while not self._is_closed:
                ready = self._wait(tick_at - monotonic())
                with self._changed, self._working():
                    self._accept(ready)
                    self._hear(ready)
                    if monotonic() >= tick_at and not self._is_closed:
                        tick_at, ticks = monotonic() + _TICK_SECONDS, ticks + 1
                        self._tick(is_thorough=ticks % _IDLE_TICKS == 0)
                    self._send()
        except PointstampError as error:
            self._on_error(error)

    def _wait(self, seconds: float) -> set[int]:
        poller = select.poll()
        poller.register(self._listener, select.POLLIN)
        for each in self._connections:
            poller.register(each.socket, select.POLLIN | (select.POLLOUT if each.unsent else 0))
        return {descriptor for descriptor, _ in poller.poll(max(0, seconds) * 1000)}

    def _tick(self, is_thorough: bool) -> None:
        if self._is_committing:
            self._finish_commit()
        sender = self._sender
        if is_thorough or min(sender.heard.values(), default=0) > sender.gone:
            self._release()
            self._changed.notify_all()
        if sender.has_stragglers(monotonic()):
            self._spool_stragglers()

    def _accept(self, ready: set[int]) -> None:
        if self._listener.fileno() in ready:
            with suppress(BlockingIOError, ConnectionError):
                self._connections[Connection(self._listener.accept()[0])] = None

    def _hear(self, ready: set[int]) -> None:
        for connection in self._connections:
            for message in connection.receive() if connection.socket.fileno() in ready else ():
                hello = self._connections[connection]
                if isinstance(message, Hello):
                    self._greet(connection, message)
                elif isinstance(message, Acknowledgement) and hello:
                    self._sender.hear(hello.consumer, message.id)
        for broken in [each for each in self._connections if each.is_broken]:
            broken.socket.close()
            del self._connections[broken]

    def _greet(self, connection: Connection, hello: Hello) -> None:
        for other, earlier in self._connections.items():
            if earlier and earlier.consumer == hello.consumer:
                if earlier.run > hello.run:
                    connection.is_broken = True
                    return
                other.is_broken, self._connections[other] = True, None
        self._connections[connection] = hello
        self._sender.connect(hello.consumer)
        self._sender.hear(hello.consumer, hello.acknowledged)

    def _send(self) -> None:
        now = monotonic()
        for connection, hello in self._connections.items():
            connection.send()
            # A consumer that is not reading gets no more, and later catches up from the spool.
            if hello and not connection.unsent:
                connection.send(self._sender.due(hello.consumer, now))
