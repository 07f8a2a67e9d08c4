"""The worker processes of one machine: started, linked to each other, watched and ended."""

import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import combinations
from typing import Any

import multiprocess
from multiprocess.connection import wait

from pointstamp.errors import JobError, PointstampError, WorkerLostError
from pointstamp.monitoring.questions import Questions
from pointstamp.runtime.anonymous import anonymous_file
from pointstamp.runtime.birth import fill_standard_descriptors
from pointstamp.runtime.bootstrap import Life, bootstrap
from pointstamp.runtime.pulse import BEAT_SECONDS, Patience, Watch
from pointstamp.runtime.starting import Process, start_process
from pointstamp.support.wording import counted

START_SECONDS = 20

# Each process shares this much with all the others together, half of it in each direction.
_SHARED_BYTES = 64 << 20

_SIGNAL_NAMES = {int(each): each.name for each in signal.Signals}


class Processes:
    """Each is known by its worker's index, and ends with this process, however that ends."""

    def __init__(self, patience: Patience | None) -> None:
        """With `patience`, a worker that hangs counts as lost."""
        fill_standard_descriptors()
        self.questions = Questions()
        self.sockets: dict[int, socket.socket] = {}
        """This end of the socket that each `Life` is given."""
        self._patience = patience
        self._processes: dict[int, Process] = {}
        self._last_words: dict[Any, int] = {}
        self._reaping = threading.Lock()
        self._listening = threading.Lock()

    def spawn(self, worker: int, life: Life, lingers: bool = False) -> None:
        ours, theirs = socket.socketpair()
        ours.settimeout(self._patience and START_SECONDS + self._patience.silence)
        theirs.settimeout(None)  # The program may have set a default.
        self.sockets[worker] = ours
        reader, writer = multiprocess.Pipe(duplex=False)
        self._last_words[reader] = worker
        questions = self.questions.add_worker(worker)
        beats = self._patience is not None
        whole_life = partial(bootstrap, life, worker, theirs, writer, questions, beats, lingers)
        with theirs, writer, questions:
            process = start_process(f"ps-worker-{worker}", whole_life, ours.gettimeout())
            with self._reaping:
                self._processes[worker] = process

    def hand_over(self, worker: int, descriptors: list[int]) -> None:
        socket.send_fds(self.sockets[worker], [b"+"], descriptors)
        if not self.sockets[worker].recv(1):
            raise ConnectionError("a worker exited while it was starting")

    def link_together(self) -> None:
        """Give every two of them memory and a socket, in the order of their indices."""
        # One pair at a time, so that this process never holds a descriptor for every pair.
        for first, second in combinations(self.sockets, 2):
            with self.shared_memory() as memory:
                one, other = socket.socketpair()
                with one, other:
                    self.hand_over(first, [memory, one.fileno()])
                    self.hand_over(second, [memory, other.fileno()])

    @contextmanager
    def shared_memory(self) -> Iterator[int]:
        """The descriptor of as much as one link may have."""
        descriptor = anonymous_file(_SHARED_BYTES // max(len(self.sockets), 2))
        try:
            yield descriptor
        finally:
            os.close(descriptor)

    def await_failure(self) -> PointstampError:
        """Wait until some worker ends, and say why.

        Each has a pipe for this and its heartbeats, so that neither queues behind its output.
        """
        with self._listening:
            if not self._last_words:
                return JobError("the workers have been closed")
            ids = {worker: process.pid for worker, process in self._processes.items()}
            watch = self._patience and Watch(ids, self._patience)
            while True:
                for pipe in wait(list(self._last_words), watch and BEAT_SECONDS):
                    worker = self._last_words[pipe]
                    try:
                        message = pipe.recv()
                    except (EOFError, OSError):
                        return WorkerLostError(self.describe_end(worker))
                    if isinstance(message, PointstampError):
                        return message
                    if watch:
                        watch.hear(worker, message)
                if watch and (hang := watch.find_hung()):
                    return WorkerLostError(hang, has_hung=True)

    def describe_end(self, worker: int) -> str:
        """How a worker that is gone has ended."""
        with self._reaping:
            if worker not in self._processes:
                return f"worker {worker} was closed"
            self._processes[worker].join(1)
            status = self._processes[worker].exitcode
        if status is not None and status < 0:
            name = _SIGNAL_NAMES.get(-status, f"signal {-status}")
            return f"worker {worker} was killed by {name}"
        return f"worker {worker} exited unexpectedly, with status {status}"

    def kill(self) -> None:
        with self._reaping:
            for process in self._processes.values():
                process.kill()
            for process in self._processes.values():
                process.join()

    def close(self, patience: float = 0.5) -> None:
        """Close the sockets, which tells the workers to exit, and kill those that do not."""
        for connection in self.sockets.values():
            connection.close()
        with self._reaping:
            for process in self._processes.values():
                process.join(patience)
        self.kill()
        self.questions.close()
        with self._listening:
            while self._last_words:
                self._last_words.popitem()[0].close()
        with self._reaping:
            while self._processes:
                self._processes.popitem()[1].close()


def failure_to_start(workers: int, error: OSError) -> JobError:
    if isinstance(error, ConnectionError | TimeoutError):
        return WorkerLostError("a worker was lost while it was starting")
    return JobError(f"{counted(workers, 'worker')} could not be started: {error}")
