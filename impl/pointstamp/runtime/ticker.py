"""Does an input's periodic work in a thread of its own, while its reader waits for the source."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic

from pointstamp.errors import PointstampError
from pointstamp.support.waiting import SignalSafeEvent

TICK_SECONDS = 0.05


class Ticker(threading.Thread):
    """No tick overlaps with `working`. The reader keeps its own thread, and so reads on demand."""

    def __init__(
        self,
        seconds: float,
        tick: Callable[[], None],
        note_wait: Callable[[float], None],
        is_ending: Callable[[], bool],
    ) -> None:
        """`note_wait` is given the length of each stretch in which the input had nothing to do."""
        super().__init__(name="ticker", daemon=True)
        self._seconds = seconds
        self._tick = tick
        self._note_wait = note_wait
        self._is_ending = is_ending
        self._turn = threading.Lock()
        self._at_work = 0
        """A subscriber may use a handle before the call that led to it has returned."""
        self._waiting_since = monotonic()
        self._finished = SignalSafeEvent()

    @contextmanager
    def working(self) -> Iterator[None]:
        with self._turn:
            if not self._at_work:
                self._note_wait(monotonic() - self._waiting_since)
            self._at_work += 1
        try:
            yield
        finally:
            with self._turn:
                self._at_work -= 1
                self._waiting_since = monotonic()

    def finish(self) -> None:
        self._finished.set()

    def run(self) -> None:
        with suppress(PointstampError):  # The job has ended, and says why itself.
            while not self._finished.wait(self._seconds) and not self._is_ending():
                with self._turn:
                    if not self._at_work and not self._finished.is_set():
                        self._note_wait(monotonic() - self._waiting_since)
                        self._tick()
                        self._waiting_since = monotonic()
