"""Helper processes, each of which walks the whole space in an order of its own.

They share only the set of done states. Each soon turns to what the others have left, so no work is
handed out. They are forked, and so begin with all that the first process has on its shelves.
"""

import mmap
import os
import signal
import warnings
from array import array
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

import multiprocess

from pointstamp_checker.diagnosis.watchdog import watchdog

Result = TypeVar("Result")

_KEY_BYTES = 8
_SECONDS_TO_STOP = 5


class SharedKeys:
    """A set of 64-bit keys in shared memory, without a lock.

    Two processes may write one place at once. A key is then lost, and its state is explored again.
    """

    def __init__(self, size: int, keys: Iterable[int]) -> None:
        """`size` is in bytes. The caller must stop before the set is full."""
        self._places = size // _KEY_BYTES
        self.capacity = self._places * 3 // 4
        self._table = memoryview(mmap.mmap(-1, self._places * _KEY_BYTES)).cast("q")
        for key in keys:
            self.add(key)

    def __contains__(self, key: int) -> bool:
        table, place = self._table, key % self._places
        while (found := table[place]) and found != key:
            place -= 1  # A negative index wraps round.
        return found == key and key != 0

    def add(self, key: int) -> None:
        table, place = self._table, key % self._places
        while (found := table[place]) and found != key:
            place -= 1
        table[place] = key


class Helpers(Generic[Result]):
    def __init__(self, count: int, work: Callable[[int, Callable[[int], bool]], Result]) -> None:
        """Each runs `work(number, may_go_on)`, and tells `may_go_on` its count of states."""
        self._stop = mmap.mmap(-1, 1)
        self._counts = memoryview(mmap.mmap(-1, count * array("q").itemsize)).cast("q")
        self._parent = os.getpid()
        self._processes: dict[Any, Any] = {}
        """By the pipe on which each will give its result."""
        context = multiprocess.get_context("fork")
        for number in range(count):
            reader, writer = context.Pipe(duplex=False)
            process = context.Process(target=self._help, args=(number, work, writer), daemon=True)
            with warnings.catch_warnings():
                # Python warns of any other thread. Ours hold no lock that a helper needs.
                warnings.simplefilter("ignore", DeprecationWarning)
                process.start()
            writer.close()
            self._processes[reader] = process

    @property
    def states(self) -> int:
        return sum(self._counts)

    def results(self, seconds: float = 0) -> list[Result]:
        """Of those that have ended since the last call. One that died has none."""
        results = []
        for reader in [each for each in self._processes if each.poll(seconds)]:
            try:
                results.append(reader.recv())
            except (EOFError, OSError):
                continue
            finally:
                self._end(reader)
        return results

    def stop(self) -> list[Result]:
        self._stop[0] = 1
        try:
            return self.results(_SECONDS_TO_STOP)
        finally:
            for reader in list(self._processes):
                self._end(reader)

    def _end(self, reader: Any) -> None:
        process = self._processes.pop(reader)
        reader.close()
        process.kill()
        process.join()

    def _help(self, number: int, work: Callable[..., Result], writer: Any) -> None:
        def may_go_on(states: int) -> bool:
            self._counts[number] = states
            if os.getppid() != self._parent:
                os._exit(1)
            return not self._stop[0]

        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        with watchdog():
            writer.send(work(number, may_go_on))
        os._exit(0)  # The parent's buffers and exit handlers are not ours to run.


def available_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1
