"""The one thread from which a job calls its sinks. A SQLite connection, for one, needs that."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

Value = TypeVar("Value")

ABORT_SECONDS = 0.5
"""How long an aborted job waits for its sinks, one of which may be blocked."""


class HomeThread(threading.Thread):
    """Runs tasks in turn. Unlike an executor's thread, it never keeps the interpreter alive."""

    def __init__(self) -> None:
        super().__init__(name="pointstamp", daemon=True)
        self._tasks: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self.start()

    def call(self, task: Callable[[], Value]) -> Value:
        """Run a task here, and wait for its result."""
        result: Future[Value] = Future()
        self._tasks.put((task, result))
        return result.result()

    def finish_with(self, task: Callable[[], object]) -> None:
        """Run a last task here, without waiting for it."""
        self._tasks.put((task, Future()))
        self._tasks.put(None)

    def run(self) -> None:
        for task, result in iter(self._tasks.get, None):
            try:
                result.set_result(task())
            except BaseException as error:
                result.set_exception(error)
