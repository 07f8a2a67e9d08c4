"""The calling process's side of a job: it feeds the workers, hears them, and ends them."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from time import monotonic

from pointstamp.errors import InputError, JobError, PointstampError
from pointstamp.runtime.cluster import Cluster
from pointstamp.runtime.codec import Body, Frame, Header, encode_batch
from pointstamp.runtime.home_thread import ABORT_SECONDS, HomeThread
from pointstamp.runtime.link import Link
from pointstamp.runtime.outputs import Output
from pointstamp.runtime.shell import run_worker
from pointstamp.runtime.waiting import Waiter
from pointstamp_spec.program import Feeding

_FEED_BACKLOG_BYTES = 1 << 20


class JobEndedError(JobError):
    """An input was fed after its job was stopped."""


class Supervisor:
    """Runs a job in a thread of its own, which also calls the sinks."""

    def __init__(
        self, assignment: bytes, workers: int, outputs: Mapping[str, Output], home: HomeThread
    ) -> None:
        self.outputs = outputs
        self.records_in = 0
        self.has_ended = False
        self._error: BaseException | None = None
        self._must_end = False
        self._unfinished = workers
        self._started_at = 0.0
        self._ended_at: float | None = None
        # Guards the links, and is notified of whatever a caller may be waiting for.
        self._changed = threading.Condition(threading.Lock())
        self._thread = home
        self._cluster = Cluster(run_worker, workers)
        self._links = self._cluster.links
        self._waiter = Waiter(self._links)
        try:
            self._brief(assignment)
        except BaseException:
            self._cluster.close(patience=0)
            self._waiter.close()
            raise
        home.finish_with(self._supervise)
        # Apart from the home thread, which a sink may block.
        threading.Thread(target=self._watch_workers, name="pointstamp-watch", daemon=True).start()

    @property
    def seconds(self) -> float:
        """From when the workers were ready until now, or until the last output was written."""
        return (self._ended_at or monotonic()) - self._started_at

    def feed(self, name: str, feedings: dict[int, Feeding]) -> None:
        """Send each worker its feeding. If one cannot be pickled, none is sent."""
        try:
            frames = {self._links[w]: _encode(name, feeding) for w, feeding in feedings.items()}
        except JobError as error:
            raise InputError(str(error)) from None
        with self._changed:
            for link in frames:
                self._wait_for_room(link)
            if self._must_end:
                raise self._error or JobEndedError("the job has ended")
            for link, frame in frames.items():
                had_backlog = bool(link.backlog)
                link.send(*frame)
                if link.backlog and not had_backlog:
                    self._waiter.wake()
            self.records_in += sum([len(feeding.batch) for feeding in feedings.values()])

    def wait_until(self, condition: Callable[[], bool], timeout: float | None) -> bool:
        """Wait until the condition holds or the job ends. Raises what the job failed with."""
        if self._in_callback():
            raise JobError("a sink or a subscriber cannot wait for the job that is calling it")
        with self._changed:
            self._changed.wait_for(lambda: condition() or self.has_ended or self._error, timeout)
        if self._error:
            self.abort(self._error)
            raise self._error
        return condition()

    def end(self, error: BaseException | None = None) -> None:
        """End the job now: as a failure if there is an `error`, and otherwise as a stop."""
        with self._changed:
            if self._must_end:
                return
            self._must_end, self._error = True, error
            self._changed.notify_all()
        self._waiter.wake()

    def abort(self, error: BaseException) -> None:
        """End the job promptly, even if a sink is blocked."""
        self.end(error)
        self._thread.join(ABORT_SECONDS)
        if self._thread.is_alive():
            self._cluster.kill()

    def _wait_for_room(self, link: Link) -> None:
        # A sink or a subscriber must not wait: its thread is the one that would make room.
        while link.backlog > _FEED_BACKLOG_BYTES and not (self._must_end or self._in_callback()):
            self._changed.wait()

    def _in_callback(self) -> bool:
        return threading.current_thread() is self._thread

    def _brief(self, assignment: bytes) -> None:
        for link in self._links:
            link.send(("assignment",), assignment)
        for link in self._links:
            if not link.receive():
                raise self._cluster.await_failure()
        self._started_at = monotonic()
        for link in self._links:
            link.send(("go",))

    def _watch_workers(self) -> None:
        self.end(self._cluster.await_failure())

    def _supervise(self) -> None:
        try:
            while self._unfinished and not self._must_end:
                self._serve()
            self.end()
        except BaseException as error:
            self.end(error)
        # Sinks go first, so that one which must clean up is not kept waiting.
        self._end_outputs()
        if self._unfinished:
            self._cluster.kill()
        self._ended_at = monotonic()
        with self._changed:
            self._cluster.close()
            self._waiter.close()
            self.has_ended = True
            self._changed.notify_all()

    def _serve(self) -> None:
        for link in self._waiter.wait():
            with self._changed:
                if link.backlog:
                    link.write()
                    self._changed.notify_all()
                frames = link.read()
            worker = self._links.index(link)
            for header, body in frames:
                if not self._must_end:
                    self._hear(worker, header, body)

    def _hear(self, worker: int, header: Header, body: Body) -> None:
        match header:
            case "publish", output, epoch, records:
                self.outputs[output].publish(epoch, records, body)
            case "complete", output, epoch:
                if self.outputs[output].complete(worker, epoch):
                    with self._changed:
                        self._changed.notify_all()
            case "read", records:
                with self._changed:
                    self.records_in += records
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


def _encode(name: str, feeding: Feeding) -> Frame:
    body = encode_batch(feeding.batch, f"input {name!r}") if len(feeding.batch) else b""
    return ("feed", name, feeding.next_epoch), body
