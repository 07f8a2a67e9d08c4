"""The life of a job's worker processes: they are started, watched and ended from one thread."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from time import monotonic

from pointstamp.errors import JobError, PointstampError
from pointstamp.monitoring.questions import Respondents
from pointstamp.monitoring.sample import State
from pointstamp.runtime.bootstrap import Main
from pointstamp.runtime.codec import Header
from pointstamp.runtime.link import Link
from pointstamp.runtime.pulse import Patience
from pointstamp.runtime.site import Site, Workers
from pointstamp.runtime.waiting import Waiter
from pointstamp.support.waiting import SignalSafeCondition
from pointstamp.tracing.recorder import TraceRecorder

# How long an aborted job waits for its sinks, one of which may be blocked.
_ABORT_SECONDS = 0.5


class JobEndedError(JobError):
    """An input was fed after its job was stopped."""


class Crew(ABC):
    """What a supervisor is, apart from the records that go in and come out."""

    def __init__(self, workers: int, trace: TraceRecorder | None) -> None:
        self.has_ended = False
        self.site = Site()
        self._workers = workers
        self._trace = trace
        if trace:
            trace.on_error = self.end
        self._error: BaseException | None = None
        self._must_end = False
        self._started_at = 0.0
        self._ended_at: float | None = None
        # Guards the links, and is notified of whatever a caller may be waiting for.
        self._changed = SignalSafeCondition()
        self._thread = threading.Thread(target=self._supervise, name="pointstamp", daemon=True)
        self._cluster: Workers | None = None
        self._links: list[Link] = []
        self._is_running = False

    @property
    def seconds(self) -> float:
        """From when the workers were ready until now, or until the last output was written."""
        return (self._ended_at or monotonic()) - self._started_at

    @property
    def is_ending(self) -> bool:
        """Whether sources should be asked for no more."""
        return self._must_end

    @property
    def state(self) -> State:
        if self._ended_at:
            return "ended"
        return "running" if self._is_running else "recovering" if self._started_at else "starting"

    @property
    def questions(self) -> Respondents | None:
        """The way to the present workers' reports."""
        return cluster.questions if (cluster := self._cluster) else None

    @property
    def home_thread(self) -> int:
        return self._thread.ident or 0

    def start(self) -> None:
        """Returns once the workers run."""
        self._thread.start()
        try:
            self.wait_until(lambda: self._started_at > 0, None)
        except BaseException as error:
            self.abort(error)
            raise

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

    def stop(self) -> None:
        self.end()

    def end(self, error: BaseException | None = None) -> None:
        """End the job now: as a failure if there is an `error`, and otherwise as a stop."""
        with self._changed:
            if not self._must_end:
                self._must_end, self._error = True, error
                self._changed.notify_all()
                self._wake()

    def abort(self, error: BaseException) -> None:
        """End the job promptly, even if a sink is blocked."""
        self.end(error)
        if self._cluster and not self._is_running:
            self._cluster.kill()  # The home thread may be waiting for them to be ready.
        self._thread.join(_ABORT_SECONDS)
        if (cluster := self._cluster) and self._thread.is_alive():
            cluster.kill()

    def _wake(self) -> None:
        if self._cluster:
            self._waiter.wake()

    def _in_callback(self) -> bool:
        return threading.current_thread() is self._thread

    # The home thread

    @abstractmethod
    def _supervise(self) -> None:
        """Run the job, and set `has_ended`."""

    def _connect(self, main: Main, patience: Patience | None = None) -> None:
        cluster = self.site.start(main, self._workers, patience, self._trace)
        with self._changed:
            self._waiter = Waiter(cluster.links)
            self._cluster, self._links = cluster, cluster.links

        def watch() -> None:
            self._worker_ended(cluster, cluster.await_failure())

        # Apart from the home thread, which a sink may block.
        threading.Thread(target=watch, name="pointstamp-watch", daemon=True).start()

    def _brief(self, header: Header, assignment: bytes) -> list[Header]:
        """Returns what each worker says when it is ready."""
        for link in self._links:
            link.send(header, assignment)
            link.flush()
        readies = []
        for link in self._links:
            frames = [] if self._must_end else link.receive()
            if not frames:
                raise self._await_reason()
            readies.append(frames[0][0])
        return readies

    def _go(self, header: Header) -> None:
        self._started_at = self._started_at or monotonic()
        self._is_running = True
        for link in self._links:
            link.send(header)
        self._changed.notify_all()

    def _worker_ended(self, cluster: Workers, error: PointstampError) -> None:
        self.end(error)
        if not self._is_running:
            cluster.kill()

    def _await_reason(self) -> BaseException:
        """Why a worker has gone, once the thread that watches them has found out."""
        with self._changed:
            self._changed.wait_for(lambda: self._must_end)
            return self._error or JobEndedError("the job has ended")

    def _disconnect(self, patience: float) -> None:
        with self._changed:
            cluster, self._cluster, self._is_running = self._cluster, None, False
        if cluster:
            cluster.close(patience)
            self._waiter.close()
        if self._trace:
            self._trace.close_logs()
