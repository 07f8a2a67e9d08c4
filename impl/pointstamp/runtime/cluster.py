"""Worker processes on this machine, each linked to every other and to their parent."""

import os
import signal
import socket
import sys
import threading
import types
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import combinations
from typing import Any

import multiprocess
from multiprocess import resource_tracker
from multiprocess.connection import wait

from pointstamp.errors import InputError, JobError, PointstampError, WorkerLostError
from pointstamp.monitoring.questions import Questions
from pointstamp.runtime.bootstrap import Main, bootstrap
from pointstamp.runtime.link import Link
from pointstamp.runtime.pulse import BEAT_SECONDS, Patience, Watch
from pointstamp.runtime.ring import Rings, anonymous_file
from pointstamp.tracing.pipes import LogPipe

MOST_WORKERS = 64

# Each process shares this much with all the others together, half of it in each direction.
_SHARED_BYTES = 64 << 20

_START_SECONDS = 20

_starting = threading.Lock()


class Cluster:
    """Starts `main`, an importable `Main`, in fresh interpreters.

    They are spawned, not forked: Polars, DuckDB and notebooks run threads that a fork would break.
    A worker ends with its parent, however that ends.
    """

    def __init__(
        self,
        main: Callable[..., None],
        workers: int,
        patience: Patience | None = None,
        logs: Sequence[LogPipe] = (),
    ) -> None:
        """With `patience`, a worker that hangs counts as lost.

        With `logs`, each worker's `main` is also given its own, as the argument ``log``.
        """
        check_worker_count(workers)
        self._patience = patience
        self.links: list[Link] = []
        self.questions = Questions()
        self._processes: list[Any] = []
        self._last_words: list[Any] = []
        self._reaping = threading.Lock()
        self._listening = threading.Lock()
        sockets: list[socket.socket] = []
        try:
            for worker in range(workers):
                ours, theirs = socket.socketpair()
                ours.settimeout(patience and _START_SECONDS + patience.silence)
                sockets.append(ours)
                own_main = partial(main, log=logs[worker]) if logs else main
                with theirs:
                    self._spawn(own_main, worker, workers, theirs)
            self._connect(sockets)
        except BaseException as error:
            self.kill()
            self.questions.close()
            for connection in sockets:
                connection.close()
            if isinstance(error, ConnectionError | TimeoutError):
                raise WorkerLostError("a worker was lost while it was starting") from None
            if isinstance(error, OSError):
                raise JobError(f"{workers} workers could not be started: {error}") from None
            raise

    def await_failure(self) -> PointstampError:
        """Wait until some worker ends, and say why.

        Each has a pipe for this and its heartbeats, so that neither queues behind its output.
        """
        with self._listening:
            if not self._last_words:
                return JobError("the workers have been closed")
            watch = self._patience and Watch([p.pid for p in self._processes], self._patience)
            while True:
                for pipe in wait(self._last_words, watch and BEAT_SECONDS):
                    worker = self._last_words.index(pipe)
                    try:
                        message = pipe.recv()
                    except (EOFError, OSError):
                        return WorkerLostError(self.describe_end(worker))
                    if isinstance(message, tuple):
                        kind, text = message
                        error: PointstampError = kind(text)
                        return error
                    if watch:
                        watch.hear(worker, message)
                if watch and (hang := watch.find_hung()):
                    return WorkerLostError(hang, has_hung=True)

    def describe_end(self, worker: int) -> str:
        """How a worker that is gone has ended."""
        with self._reaping:
            self._processes[worker].join(1)
            status = self._processes[worker].exitcode
        if status is not None and status < 0:
            return f"worker {worker} was killed by {signal.Signals(-status).name}"
        return f"worker {worker} exited unexpectedly, with status {status}"

    def kill(self) -> None:
        with self._reaping:
            for process in self._processes:
                process.kill()
            for process in self._processes:
                process.join()

    def close(self, patience: float = 0.5) -> None:
        """Close the links, which tells the workers to exit, and kill those that do not."""
        for link in self.links:
            link.close()
        with self._reaping:
            for process in self._processes:
                process.join(patience)
        self.kill()
        self.questions.close()
        with self._listening:
            while self._last_words:
                self._last_words.pop().close()

    def _spawn(self, main: Main, worker: int, workers: int, parent: socket.socket) -> None:
        reader, writer = multiprocess.Pipe(duplex=False)
        self._last_words.append(reader)
        questions = self.questions.add_worker()
        process = multiprocess.get_context("spawn").Process(
            target=bootstrap,
            args=(main, worker, workers, parent, writer, questions, self._patience is not None),
            name=f"pointstamp-worker-{worker}",
            daemon=True,
        )
        with writer, questions, _starting, _main_module_hidden(), _interrupts_blocked():
            process.start()
            self._processes.append(process)

    def _connect(self, sockets: list[socket.socket]) -> None:
        # One pair at a time, so that this process never holds a descriptor for every pair.
        size = _SHARED_BYTES // max(len(sockets), 2)
        rings = []
        for connection in sockets:
            with _shared_memory(size) as memory:
                rings.append(Rings(memory, 0))
                _hand_over(connection, [memory])
        for pair in combinations(sockets, 2):
            with _shared_memory(size) as memory:
                one, other = socket.socketpair()
                with one, other:
                    _hand_over(pair[0], [memory, one.fileno()])
                    _hand_over(pair[1], [memory, other.fileno()])
        self.links = [Link(*parts) for parts in zip(sockets, rings, strict=True)]


def check_worker_count(workers: int) -> None:
    if not isinstance(workers, int) or not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"workers must be from 1 to {MOST_WORKERS}, not {workers!r}")


def _hand_over(connection: socket.socket, descriptors: list[int]) -> None:
    socket.send_fds(connection, [b"+"], descriptors)
    if not connection.recv(1):
        raise ConnectionError("a worker exited while it was starting")


@contextmanager
def _shared_memory(size: int) -> Iterator[int]:
    descriptor = anonymous_file(size)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """A spawned process would run the user's script again. Workers are sent its code instead."""
    main = sys.modules["__main__"]
    sys.modules["__main__"] = types.ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """A new process inherits this, so Ctrl-C cannot make it print a traceback as it starts."""
    resource_tracker.ensure_running()  # Its first start would undo the blocking.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
