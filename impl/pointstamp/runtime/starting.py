"""Starting one worker process: forked by a nursery on Linux, and a fresh interpreter elsewhere."""

import atexit
import os
import signal
import socket
import sys
import threading
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Protocol, cast
from weakref import WeakSet

import multiprocess
from multiprocess import resource_tracker
from multiprocess.connection import wait
from multiprocess.util import Finalize

from pointstamp.errors import JobError
from pointstamp.runtime import nursery
from pointstamp.runtime.birth import birth_papers, end_with, name_process

CAN_FORK = sys.platform == "linux"
"""The system libraries of macOS may fail in a forked process, even a clean one."""

# Python, the loader and our libraries read these once, as they start.
_READ_AT_START = ("PYTHON", "LD_", "LANG", "LC_", "MALLOC_", "ARROW_", "NPY_", "OMP_", "OPENBLAS_")
_INHERITED_STATUS = ("Umask", "Uid", "Gid", "Groups", "Cpus_allowed")

_starting = threading.Lock()
_ties: WeakSet[socket.socket] = WeakSet()
"""This process's ends of the sockets whose closing tells a nursery that it has died."""


class Process(Protocol):
    @property
    def pid(self) -> int: ...

    @property
    def exitcode(self) -> int | None: ...

    def join(self, timeout: float | None = None) -> None: ...

    def kill(self) -> None: ...

    def close(self) -> None: ...


def start_process(name: str, life: Callable[[], None], timeout: float | None) -> Process:
    """Run `life` in a process that ends with this one, however that ends. SIGINT is blocked there.

    `life` must be importable. It may hold sockets, and pipes of `multiprocess`.
    """
    with _starting:
        if not CAN_FORK:
            return _spawn(partial(_live_spawned, name, life))
        with birth_papers(name, life) as papers:
            try:
                return _Nursery.suitable().fork(papers, timeout)
            except ConnectionError:  # Somebody has killed it since it was last used.
                return _Nursery.suitable().fork(papers, timeout)


def fork_nursery() -> None:
    """Spare the nursery its imports. Call this only before any code of the user's has run."""
    if not CAN_FORK:
        return
    ours, theirs = socket.socketpair()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    process_id = nursery.fork()
    if process_id == 0:
        ours.close()
        nursery.serve(theirs)
        sys.exit()
    signal.pthread_sigmask(signal.SIG_SETMASK, before)
    theirs.close()
    _Nursery.current = _Nursery(ours, process_id)
    atexit.register(_dismiss, os.getpid(), process_id)


class _Nursery:
    current: "_Nursery | None" = None

    def __init__(self, requests: socket.socket, process_id: int) -> None:
        self._requests = requests
        self._process_id = process_id
        self._heritage = _heritage()
        _ties.add(requests)

    @classmethod
    def suitable(cls) -> "_Nursery":
        if cls.current and cls.current._heritage != _heritage():
            cls.current._retire()
        if cls.current is None:
            ours, theirs = socket.socketpair()
            with theirs:
                process = _spawn(partial(nursery.serve, theirs))
            # At exit, `multiprocess` sends SIGTERM and waits. The nursery may be deaf to that.
            Finalize(None, process.kill, exitpriority=0)
            cls.current = cls(ours, process.pid)
        return cls.current

    def fork(self, papers: list[int], timeout: float | None) -> "_Forked":
        ours, theirs = socket.socketpair()
        _ties.add(ours)
        try:
            with theirs:
                socket.send_fds(self._requests, [b"+"], [theirs.fileno(), *papers])
            self.resume()
            ours.settimeout(timeout)
            process_id = _news(ours)
            if process_id is None:
                raise ConnectionError("the process that forks the workers has ended")
        except BaseException:
            ours.close()
            self._retire()
            raise
        if process_id < 0:
            ours.close()
            raise OSError(-process_id, os.strerror(-process_id))
        return _Forked(process_id, ours, self)

    def resume(self) -> None:
        """It may have been stopped along with its workers, and only it can kill and reap them."""
        with suppress(ProcessLookupError):
            os.kill(self._process_id, signal.SIGCONT)

    def _retire(self) -> None:
        """It ends once its workers have."""
        self._requests.close()
        _Nursery.current = None


class _Forked:
    def __init__(self, pid: int, cord: socket.socket, parent: _Nursery) -> None:
        self.pid = pid
        self.exitcode: int | None = None
        self._cord = cord
        self._parent = parent

    def join(self, timeout: float | None = None) -> None:
        if self.exitcode is None and wait([self._cord], timeout):
            status = _news(self._cord)
            # No news means that the nursery has died, and a worker's lifeline then kills it.
            self.exitcode = -signal.SIGKILL if status is None else status

    def kill(self) -> None:
        self.join(0)
        if self.exitcode is None:
            self._cord.shutdown(socket.SHUT_WR)
            self._parent.resume()

    def close(self) -> None:
        self._cord.close()


def _news(cord: socket.socket) -> int | None:
    with suppress(ConnectionError):
        if news := cord.recv(nursery.NEWS.size):
            return int(nursery.NEWS.unpack(news)[0])
    return None


def _heritage() -> object:
    """What a worker inherits and cannot catch up on. When it changes, a new nursery is needed."""
    variables = {name: text for name, text in os.environ.items() if name.startswith(_READ_AT_START)}
    status, limits = [], ""
    with suppress(OSError):
        status = Path("/proc/self/status").read_text().splitlines()
        limits = Path("/proc/self/limits").read_text()
    inherited = [line for line in status if line.startswith(_INHERITED_STATUS)]
    return os.getpriority(os.PRIO_PROCESS, 0), variables, inherited, limits


def _dismiss(owner: int, process_id: int) -> None:
    """Reaping it also adds the workers' processor time to this process's, as `time` shows it."""
    if os.getpid() == owner:
        with suppress(OSError):
            os.kill(process_id, signal.SIGKILL)
            os.waitpid(process_id, 0)


def _cut_ties() -> None:
    """A fork of the user's would otherwise keep the workers alive after their job's death."""
    global _starting
    _starting, _Nursery.current = threading.Lock(), None
    for tie in list(_ties):
        tie.close()


os.register_at_fork(after_in_child=_cut_ties)


def _spawn(target: Callable[[], None]) -> Process:
    if multiprocess.current_process().daemon:
        raise JobError("a job cannot start inside a worker, or a daemon process of `multiprocess`")
    process = multiprocess.get_context("spawn").Process(target=target, daemon=True)
    with _main_module_hidden(), _interrupts_blocked():
        process.start()
    return cast(Process, process)


def _live_spawned(name: str, life: Callable[[], None]) -> None:
    end_with(multiprocess.parent_process().sentinel)
    name_process(name)
    life()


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
