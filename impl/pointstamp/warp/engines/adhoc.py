"""The interactive engine: each query has a crew to itself, and waits in line if none is free."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager

from pointstamp.support.waiting import WAKE_SECONDS, SignalSafeCondition
from pointstamp.warp.engines.control import Control, QueryCancelledError
from pointstamp.warp.engines.crew import Crew, CrewLostError
from pointstamp.warp.processors.phases import Phase
from pointstamp.warp.statistics import Statistics


class AdHoc:
    """Crews are started as they are needed, and then kept."""

    def __init__(self, workers: int, max_crews: int) -> None:
        self._workers = workers
        self._free_places = max_crews
        self._crews: set[Crew] = set()
        self._idle: list[Crew] = []
        self._line: deque[Control] = deque()
        self._changed = SignalSafeCondition()
        self._is_closed = False

    def run(
        self, phases: Sequence[Phase], control: Control, statistics: Statistics
    ) -> Generator[bytes, None, None]:
        """If a worker dies before any row is handed over, the query is tried once more."""
        with self._place(control):
            may_retry = True
            try:
                with closing(self._attempt(self._take_idle(), phases, control, statistics)) as run:
                    for packed in run:
                        may_retry = False
                        yield packed
            except CrewLostError:
                if not may_retry:
                    raise
                yield from self._attempt(None, phases, control, statistics)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
            crews, self._idle = list(self._crews), []
        for crew in crews:
            crew.close()

    def _attempt(
        self, crew: Crew | None, phases: Sequence[Phase], control: Control, statistics: Statistics
    ) -> Generator[bytes, None, None]:
        crew = crew or Crew(self._workers)
        try:
            with self._changed:
                self._crews.add(crew)
            yield from crew.run(phases, control, statistics)
        finally:
            with self._changed:
                is_kept = crew.is_usable and not self._is_closed
                if is_kept:
                    self._idle.append(crew)
                else:
                    self._crews.discard(crew)
            if not is_kept:
                crew.close()

    def _take_idle(self) -> Crew | None:
        with self._changed:
            return self._idle.pop() if self._idle else None

    @contextmanager
    def _place(self, control: Control) -> Iterator[None]:
        has_place = False
        try:
            with control.interrupted_by(self._wake), self._changed:
                self._wait_in_line(control)
                self._free_places -= 1
                has_place = True
            yield
        finally:
            with self._changed:
                self._free_places += has_place
                self._changed.notify_all()

    def _wait_in_line(self, control: Control) -> None:
        self._line.append(control)
        try:
            while not self._is_closed:
                control.check()
                if self._free_places and self._line[0] is control:
                    return
                self._changed.wait(min(control.remaining or WAKE_SECONDS, WAKE_SECONDS))
            raise QueryCancelledError("the session is closed")
        finally:
            self._line.remove(control)
            self._changed.notify_all()

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()
