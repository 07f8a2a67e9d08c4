"""The calling process's side of a job: it feeds the workers, hears them, and ends them."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from time import monotonic
from typing import Protocol

from pointstamp.errors import InputError, JobError, PointstampError
from pointstamp.io.marks import count_records
from pointstamp.io.sink import Sink
from pointstamp.monitoring.sample import Checkpoints
from pointstamp.runtime.codec import Body, Frame, Header, encode_batch
from pointstamp.runtime.crew import Crew, JobEndedError
from pointstamp.runtime.shell import FEED_WINDOW_BYTES, cost_of_feeding, run_worker
from pointstamp.support.waiting import WAKE_SECONDS
from pointstamp.tracing.recorder import TraceRecorder
from pointstamp_spec.program import Feeding

__all__ = ["Briefing", "JobEndedError", "Outlet", "Supervisor"]

Briefing = Callable[[], bytes]
"""Makes the workers' assignment, once the sinks are open."""


class Outlet(Protocol):
    """Stands between the workers and the sink of one output."""

    name: str
    sink: Sink
    records: int
    frontier: float

    def emit(self, worker: int, epoch: int, records: int, body: Body) -> None: ...

    def complete(self, worker: int, epoch: int | None) -> bool: ...

    def end(self, succeeded: bool) -> None: ...


class Supervisor(Crew):
    """Runs a job in its *home* thread, the only one that calls the sinks. SQLite needs that."""

    def __init__(
        self,
        briefing: Briefing,
        workers: int,
        outputs: Mapping[str, Outlet],
        trace: TraceRecorder | None,
    ) -> None:
        super().__init__(workers, trace)
        self.outputs = outputs
        self.records_in = 0
        self.restarts = 0
        self.on_end: Callable[[], None] = lambda: None
        self._briefing = briefing
        self._unfinished = workers
        self.input_sent = [0] * workers
        """The bytes that each worker has been sent, in this run."""
        self._untaken = [0] * workers
        """The cost of the feedings that each worker has been sent, and has not yet taken in."""

    @property
    def is_finished(self) -> bool:
        """Whether the job has done all its work."""
        return not self._unfinished

    @property
    def has_failed(self) -> bool:
        return self._error is not None

    def has_unwritten_input(self, worker: int) -> bool:
        """Whether some has yet to be written to a worker, as it has while a sink blocks."""
        return any(link.backlog for link in self._links[worker : worker + 1])

    def checkpoints(self) -> Checkpoints | None:
        return None

    def feed(self, name: str, feedings: dict[int, Feeding]) -> None:
        """Send each worker its feeding. If one cannot be pickled or is too large, none is sent."""
        try:
            frames = {worker: _encode(name, feeding) for worker, feeding in feedings.items()}
            for frame in frames.values():
                self.site.check_frame(frame)
        except JobError as error:
            raise InputError(str(error)) from None
        with self._changed:
            if self._must_end:
                raise self._error or JobEndedError("the job has ended")
            # Waiting comes last, so that what is held back is already in a checkpointed job's log.
            self._deliver(name, feedings, frames)
            for worker in frames:
                self._wait_for_room(worker)

    def feed_tick(self, name: str, feedings: dict[int, Feeding]) -> None:
        """As `feed`, but without waiting for room, and a job that is ending gets nothing.

        A subscriber that uses the input's handle waits for the tick, and is the one to make room.
        """
        frames = {worker: _encode(name, feeding) for worker, feeding in feedings.items()}
        with self._changed:
            if not self.is_ending:
                self._deliver(name, feedings, frames)

    # Feeding. All these hold the lock.

    def _wait_for_room(self, worker: int) -> None:
        # A sink or a subscriber must not wait: its thread is the one that would make room.
        while self._untaken[worker] > FEED_WINDOW_BYTES:
            if self.is_ending or self._in_callback():
                return
            self._changed.wait(WAKE_SECONDS)

    def _deliver(
        self, name: str, feedings: Mapping[int, Feeding], frames: Mapping[int, Frame]
    ) -> None:
        for worker, frame in frames.items():
            self._send_feeding(worker, frame)
        self.records_in += sum([count_records(feeding.batch) for feeding in feedings.values()])

    def _send_feeding(self, worker: int, frame: Frame) -> None:
        self._untaken[worker] += cost_of_feeding(frame[1])
        self.input_sent[worker] += len(frame[1])
        if self._is_running:
            link = self._links[worker]
            had_backlog = bool(link.backlog)
            link.send(*frame)
            if link.backlog and not had_backlog:
                self._wake()

    # Starting the workers

    def _launch(self) -> None:
        assignment = self._briefing()
        self._connect(run_worker)
        self._brief(("assignment",), assignment)
        with self._changed:
            self._go(("go",))

    def _go(self, header: Header) -> None:
        self._unfinished = self._workers
        self._untaken, self.input_sent = [0] * self._workers, [0] * self._workers
        super()._go(header)

    # The home thread

    def _supervise(self) -> None:
        try:
            self.site.open()
            self._launch()
            self._run()
            self.end()
        except BaseException as error:
            self.end(error)
        # Sinks go before the workers, so that one which must clean up is not kept waiting.
        self._end_outputs()
        self._ended_at = monotonic()
        self._disconnect(patience=0 if self._unfinished else 0.5)
        self.site.close()
        if self._trace:
            self._end_trace(self._trace)
        self.on_end()
        with self._changed:
            self.has_ended = True
            self._changed.notify_all()

    def _run(self) -> None:
        while self._unfinished and not self._must_end:
            self._serve()

    def _serve(self, timeout: float = math.inf) -> None:
        for link in self._waiter.wait(timeout):
            with self._changed:
                if link.backlog:
                    link.write()
                frames = link.read()
            worker = self._links.index(link)
            for header, body in frames:
                if not self._must_end:
                    self._hear(worker, header, body)

    def _hear(self, worker: int, header: Header, body: Body) -> None:
        match header:
            case "emit", output, epoch, records:
                self.outputs[output].emit(worker, epoch, records, body)
            case "complete", output, epoch:
                if self.outputs[output].complete(worker, epoch):
                    with self._changed:
                        self._changed.notify_all()
            case "read", records:
                with self._changed:
                    self.records_in += records
            case "took", cost:
                with self._changed:
                    self._untaken[worker] -= cost
                    self._changed.notify_all()
            case ("done",):
                self._unfinished -= 1

    def _end_outputs(self) -> None:
        for output in self.outputs.values():
            # A job that was stopped before an epoch was complete has no result to put in place.
            if self._error is None and output.frontier > 0:
                try:
                    output.end(succeeded=True)
                    continue
                except BaseException as error:
                    self._error = error
            # The first error is the one to report.
            with suppress(PointstampError, OSError):
                output.end(succeeded=False)

    def _end_trace(self, trace: TraceRecorder) -> None:
        trace.close("failed" if self._error else "finished" if self.is_finished else "stopped")
        self._error = self._error or trace.error


def _encode(name: str, feeding: Feeding) -> Frame:
    body = encode_batch(feeding.batch, f"input {name!r}") if len(feeding.batch) else b""
    return ("feed", name, feeding.next_epoch), body
