"""The nursery: a process that has imported pointstamp and nothing of the user's, and forks workers.

The user's own process cannot be forked, since Polars, DuckDB and notebooks run threads that a fork
would break. A fresh interpreter for each worker would spend half a second on imports, and again at
each restart. This is the nursery's own side; `starting` has its parent's. Only Linux uses it.
"""

import gc
import os
import selectors
import signal
import socket
import struct
import warnings
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pointstamp.runtime.birth import begin_life, fill_standard_descriptors, name_process

NEWS = struct.Struct("<i")
"""What a worker's cord carries to the parent: its process id, and later its exit status.

In place of the id, a fork that failed gives its negated error number.
"""

_MOST_DESCRIPTORS = 32


class _Child(NamedTuple):
    cord: socket.socket
    """To the parent. When the parent hangs up, or dies, the child is killed."""
    lifeline: int
    """To the child, which dies when this closes, and so with the nursery."""

    def tell(self, news: int) -> None:
        with suppress(OSError):
            self.cord.sendall(NEWS.pack(news))

    def end(self, news: int) -> None:
        self.tell(news)
        self.close()

    def close(self) -> None:
        self.cord.close()
        os.close(self.lifeline)


def serve(requests: socket.socket) -> None:
    """Fork a worker for each request. This returns in each of them, once its life is over."""
    name_process("ps-nursery")
    fill_standard_descriptors()
    with Path(os.devnull).open("r+b") as nowhere:
        os.dup2(nowhere.fileno(), 0)
        os.dup2(nowhere.fileno(), 1)
    gc.freeze()  # A collection in a worker would otherwise copy every page that it shares.
    lifeline, descriptors = _Nursery(requests).run_until_born()
    begin_life(lifeline, descriptors)


def fork() -> int:
    with warnings.catch_warnings():
        # The only other threads are those of OpenBLAS and jemalloc, which both prepare for a fork.
        warnings.simplefilter("ignore", DeprecationWarning)
        return os.fork()


class _Nursery:
    def __init__(self, requests: socket.socket) -> None:
        self._requests = requests
        self._children: dict[int, _Child] = {}
        self._deaths, self._knell = socket.socketpair()
        self._knell.setblocking(False)
        signal.set_wakeup_fd(self._knell.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda number, frame: None)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])  # The mask is inherited.
        self._selector = selectors.PollSelector()
        self._selector.register(requests, selectors.EVENT_READ)
        self._selector.register(self._deaths, selectors.EVENT_READ)

    def run_until_born(self) -> tuple[int, list[int]]:
        """Returns only in a new worker: its lifeline, and the descriptors that were sent for it."""
        while self._children or self._requests in self._selector.get_map():
            for key, _ in self._selector.select():
                if key.fileobj is self._deaths:
                    self._reap()
                elif key.fileobj is not self._requests:
                    self._kill(key.data)
                elif newborn := self._take_request():
                    return newborn
        os._exit(0)

    def _take_request(self) -> tuple[int, list[int]] | None:
        _, received, _, _ = socket.recv_fds(self._requests, 1, _MOST_DESCRIPTORS)
        if not received:
            self._selector.unregister(self._requests)
            return None
        cord, descriptors = socket.socket(fileno=received[0]), received[1:]
        held_end, lifeline = os.pipe()
        child = _Child(cord, lifeline)
        try:
            process_id = fork()
        except OSError as error:
            child.end(-(error.errno or 1))
        else:
            if process_id == 0:
                self._leave(child)
                return held_end, descriptors
            child.tell(process_id)
            self._children[process_id] = child
            self._selector.register(cord, selectors.EVENT_READ, process_id)
        for descriptor in (held_end, *descriptors):
            os.close(descriptor)
        return None

    def _kill(self, process_id: int) -> None:
        if child := self._children.get(process_id):
            self._selector.unregister(child.cord)
            os.kill(process_id, signal.SIGKILL)

    def _reap(self) -> None:
        self._deaths.recv(4096)
        for process_id in list(self._children):
            ended, status = os.waitpid(process_id, os.WNOHANG)
            if ended:
                child = self._children.pop(process_id)
                with suppress(KeyError):  # It was killed from here.
                    self._selector.unregister(child.cord)
                child.end(os.waitstatus_to_exitcode(status))

    def _leave(self, newborn: _Child) -> None:
        """In a new worker, let go of all that is the nursery's."""
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for own in (self._requests, self._deaths, self._knell):
            own.close()
        for child in (newborn, *self._children.values()):
            child.close()
