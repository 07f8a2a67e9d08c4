"""The pipe over which each worker is asked for a report, apart from all that it may be stuck on."""

import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from time import monotonic, sleep, thread_time
from typing import Any, Protocol

import multiprocess
from multiprocess.connection import wait

from pointstamp.monitoring.reports import Report
from pointstamp.monitoring.stacks import user_stack

_ATTEMPTS = 50


class Reporter:
    """A worker's side. Its thread sleeps until it is asked."""

    def __init__(self) -> None:
        self.read: Callable[[], Report | None] = Report
        """Returns None if the worker has to be caught at a better moment."""

    def start(self, pipe: Any) -> None:
        threading.Thread(target=self._answer, args=[pipe], name="reporter", daemon=True).start()

    def _answer(self, pipe: Any) -> None:
        with suppress(EOFError, OSError):
            while pipe.recv_bytes():
                pipe.send_bytes(pickle.dumps(self._report()))

    def _report(self) -> Report | None:
        began = thread_time()
        for _ in range(_ATTEMPTS):
            with suppress(RuntimeError):  # The worker changed something as it was being copied.
                if report := self.read():
                    report.stack = user_stack(threading.main_thread().ident)
                    report.cost = thread_time() - began
                    return report
            sleep(0.0002)
        return None


REPORTER = Reporter()
"""This process's, if it is a worker."""


class Respondents(Protocol):
    reports: dict[int, Report]
    """Each worker's latest."""

    def ask(self, timeout: float) -> dict[int, float]:
        """Renew `reports`. Returns the workers that have not answered, and for how long."""


class Questions:
    """The supervisor's side. A worker is never asked twice without answering, so no pipe fills."""

    def __init__(self) -> None:
        self.reports: dict[int, Report] = {}
        self._pipes: dict[Any, int] = {}
        self._asked_at: dict[Any, float] = {}
        self._lock = threading.Lock()

    def add_worker(self, worker: int) -> Any:
        """Returns its end of the pipe."""
        ours, theirs = multiprocess.Pipe()
        self._pipes[ours] = worker
        return theirs

    def ask(self, timeout: float) -> dict[int, float]:
        with self._lock, suppress(EOFError, OSError):  # A lost worker is the supervisor's concern.
            self._collect(0)  # An answer that came too late for its own round is stale by now.
            for pipe in self._pipes:
                if pipe not in self._asked_at:
                    self._asked_at[pipe] = monotonic()
                    pipe.send_bytes(b"?")
            self._collect(timeout)
            return {self._pipes[pipe]: monotonic() - t for pipe, t in self._asked_at.items()}
        return {}

    def close(self) -> None:
        with self._lock:
            self._asked_at.clear()
            while self._pipes:
                self._pipes.popitem()[0].close()

    def _collect(self, timeout: float) -> None:
        deadline = monotonic() + timeout
        while self._asked_at and (ready := wait(self._asked_at, max(0, deadline - monotonic()))):
            for pipe in ready:
                del self._asked_at[pipe]
                if report := pickle.loads(pipe.recv_bytes()):
                    self.reports[self._pipes[pipe]] = report
