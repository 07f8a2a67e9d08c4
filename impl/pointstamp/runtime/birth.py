"""What a forked worker takes from the job's process, so that it is as if started from there."""

import fcntl
import importlib
import io
import os
import pickle
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import multiprocess
from multiprocess.connection import Connection

from pointstamp.runtime.anonymous import anonymous_file


@dataclass(frozen=True)
class _Surroundings:
    """All that a program may have changed since its nursery began, and that can be caught up."""

    folder: Path = field(default_factory=Path.cwd)
    environment: dict[str, str] = field(default_factory=os.environ.copy)
    path: list[str] = field(default_factory=lambda: sys.path)
    arguments: list[str] = field(default_factory=lambda: sys.argv)

    def enter(self) -> None:
        os.chdir(self.folder)
        os.environ.clear()
        os.environ.update(self.environment)
        time.tzset()
        sys.path[:], sys.argv[:] = self.path, self.arguments
        sys.path_importer_cache.clear()
        importlib.invalidate_caches()


def fill_standard_descriptors() -> None:
    """A socket would take the number of one that is closed, and be replaced or printed into."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


@contextmanager
def birth_papers(name: str, life: Callable[[], None]) -> Iterator[list[int]]:
    """The descriptors that `begin_life` needs. Sockets and pipes within `life` go with them."""
    with ExitStack() as stack:
        papers = stack.enter_context(os.fdopen(anonymous_file(), "w+b"))
        nowhere = stack.enter_context(Path(os.devnull).open("wb")).fileno()
        pickle.dump((name, _Surroundings()), papers)
        pickler = _Pickler(papers)
        pickler.dump(life)
        papers.seek(0)
        # One that is not inheritable is some other file, which took a closed one's number.
        outputs = [each if os.get_inheritable(each) else nowhere for each in (1, 2)]
        yield [papers.fileno(), *outputs, *pickler.descriptors]


def begin_life(lifeline: int, descriptors: list[int]) -> None:
    end_with(lifeline)
    multiprocess.current_process().daemon = True  # As a spawned worker is.
    papers, output, errors, *others = descriptors
    for received, standard in ((output, 1), (errors, 2)):
        os.dup2(received, standard)
        os.close(received)
    with os.fdopen(papers, "rb") as file:
        name, surroundings = pickle.load(file)
        name_process(name)
        surroundings.enter()  # First, since it says where the modules of `life` are.
        life = _Unpickler(file, others).load()
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()  # Python's own generator does this by itself.
    life()


def end_with(lifeline: int) -> None:
    """End this process when the other end of a pipe is closed."""

    def watch() -> None:
        os.read(lifeline, 1)
        os._exit(1)

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
    if sys.platform == "linux":
        # That thread cannot run while a long call holds the interpreter's lock. SIGIO can kill.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def name_process(name: str) -> None:
    """As `ps` and `top` show it."""
    with suppress(OSError):
        Path("/proc/self/comm").write_text(name)


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BufferedIOBase) -> None:
        super().__init__(file)
        self.descriptors: list[int] = []

    def persistent_id(self, value: Any) -> Any:
        if not isinstance(value, socket.socket | Connection):
            return None
        self.descriptors.append(value.fileno())
        directions = (value.readable, value.writable) if isinstance(value, Connection) else None
        return len(self.descriptors) - 1, directions


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: io.BufferedIOBase, descriptors: list[int]) -> None:
        super().__init__(file)
        self._descriptors = descriptors

    def persistent_load(self, saved: Any) -> Any:
        index, directions = saved
        if directions is None:
            return socket.socket(fileno=self._descriptors[index])
        return Connection(self._descriptors[index], *directions)
