"""Work that the server's threads hand to one thread, which does it in order.

That should be the main thread. Only there can a callback that is stuck in `time.sleep`, or on a
lock, be interrupted.
"""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from pointstamp.support.waiting import WAKE_SECONDS

Result = TypeVar("Result")
_Errand = tuple[Callable[[], Any], Future[Any]]


class Errands:
    def __init__(self) -> None:
        self._waiting: SimpleQueue[_Errand | None] = SimpleQueue()

    def call(self, errand: Callable[[], Result]) -> Result:
        """Wait for the thread that is in `run` to do it."""
        outcome: Future[Result] = Future()
        self._waiting.put((errand, outcome))
        return outcome.result()

    def run(self) -> None:
        """Until `stop`, or Ctrl-C."""
        for errand, outcome in iter(self._next, None):
            try:
                outcome.set_result(errand())
            except Exception as error:
                outcome.set_exception(error)

    def stop(self) -> None:
        self._waiting.put(None)

    def _next(self) -> _Errand | None:
        while True:
            with suppress(Empty):
                return self._waiting.get(timeout=WAKE_SECONDS)
