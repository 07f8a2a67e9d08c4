"""Worker processes on this machine, each linked to every other and to their parent."""

import fcntl
import os
import signal
import socket
import sys
import threading
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import combinations
from typing import Any

import multiprocess
from multiprocess import resource_tracker

from pointstamp.errors import InputError, JobError
from pointstamp.runtime.link import Link
from pointstamp.runtime.ring import Rings, anonymous_file

MOST_WORKERS = 64

# Each process shares this much with all the others together, half of it in each direction.
_SHARED_BYTES = 64 << 20

Main = Callable[[int, Link, dict[int, Link]], None]
"""What a worker runs, given its index, its link to the parent and its links to the others."""

_starting = threading.Lock()


class Cluster:
    """Starts `main`, which must be importable, in fresh interpreters.

    They are spawned, not forked: Polars, DuckDB and notebooks run threads that a fork would break.
    A worker ends with its parent, however that ends.
    """

    def __init__(self, main: Main, workers: int) -> None:
        check_worker_count(workers)
        self.links: list[Link] = []
        self._processes: list[Any] = []
        sockets: list[socket.socket] = []
        try:
            for worker in range(workers):
                ours, theirs = socket.socketpair()
                sockets.append(ours)
                with theirs:
                    self._spawn(main, worker, workers, theirs)
            self._connect(sockets)
        except BaseException as error:
            self.kill()
            for connection in sockets:
                connection.close()
            if isinstance(error, OSError):
                raise JobError(f"{workers} workers could not be started: {error}") from None
            raise

    def describe_end(self, worker: int) -> str:
        """Why a worker's link has closed."""
        process = self._processes[worker]
        process.join(1)
        if process.exitcode is not None and process.exitcode < 0:
            return f"worker {worker} was killed by {signal.Signals(-process.exitcode).name}"
        return f"worker {worker} exited unexpectedly, with status {process.exitcode}"

    def kill(self) -> None:
        for process in self._processes:
            process.kill()
        for process in self._processes:
            process.join()

    def close(self, patience: float = 0.5) -> None:
        """Close the links, which tells the workers to exit, and kill those that do not."""
        for link in self.links:
            link.close()
        for process in self._processes:
            process.join(patience)
        self.kill()

    def _spawn(self, main: Main, worker: int, workers: int, parent: socket.socket) -> None:
        process = multiprocess.get_context("spawn").Process(
            target=_bootstrap,
            args=(main, worker, workers, parent),
            name=f"pointstamp-worker-{worker}",
            daemon=True,
        )
        with _starting, _main_module_hidden(), _interrupts_blocked():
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


def _take_over(parent: socket.socket) -> list[int]:
    _, descriptors, _, _ = socket.recv_fds(parent, 1, 2)
    if not descriptors:
        sys.exit(1)
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    parent.sendall(b"+")
    return descriptors


def _bootstrap(main: Main, worker: int, workers: int, parent: socket.socket) -> None:
    # Ctrl-C reaches the whole process group. It is for the parent to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    _end_with_parent()
    parent.set_inheritable(False)
    (memory,) = _take_over(parent)
    parent_rings = Rings(memory, 1)
    os.close(memory)
    peers = {}
    for peer in range(workers):
        if peer != worker:
            memory, connection = _take_over(parent)
            peers[peer] = Link(socket.socket(fileno=connection), Rings(memory, int(worker > peer)))
            os.close(memory)
    main(worker, Link(parent, parent_rings), peers)


def _end_with_parent() -> None:
    lifeline = multiprocess.parent_process().sentinel

    def watch() -> None:
        multiprocess.parent_process().join()
        os._exit(1)

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
    if sys.platform == "linux":
        # That thread cannot run while a long call holds the interpreter's lock. SIGIO can kill.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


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
