"""What drills do to a simulated disk: hold a process up between two operations, or damage files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from typing import Any, cast

from pointstamp.recovery.store import FolderStore
from pointstamp_checker.systems.disk import SimulatedDisk

FOLDER = Path("/jobs/checkpoints")


class Access:
    """One process's use of a disk."""

    def __init__(self, disk: SimulatedDisk) -> None:
        self.store = FolderStore(str(FOLDER), cast(SimulatedDisk, self))
        self._disk = disk
        self._countdown = -1
        self._meanwhile: Callable[[], None] = lambda: None

    @contextmanager
    def suspended(self, after: int, meanwhile: Callable[[], None]) -> Iterator[None]:
        """Within this, the process stands still after so many operations, if it gets that far."""
        self._countdown, self._meanwhile = after, meanwhile
        try:
            yield
        finally:
            self._countdown = -1

    def __getattr__(self, operation: str) -> Any:
        self._countdown -= 1
        if self._countdown == -1:
            self._meanwhile()
        return getattr(self._disk, operation)


def contents(disk: SimulatedDisk) -> dict[str, bytes]:
    """The files in the folder of checkpoints."""
    names = [] if disk.size(FOLDER) is None else disk.names(FOLDER)
    return {name: disk.peek(FOLDER / name) for name in sorted(names)}


@contextmanager
def replaced(disk: SimulatedDisk, name: str, content: bytes | None) -> Iterator[None]:
    """Within this, a file has other bytes, or with None is missing."""
    original = contents(disk).get(name)
    _set(disk, name, content)
    yield
    _set(disk, name, original)


def damaged(content: bytes, other: bytes, random: Random) -> tuple[str, bytes | None, str]:
    """An accident to a file: what it is, what it leaves, and a word that its report must have."""
    header = content.index(b"\n")
    anywhere, in_header = random.randrange(header + 1, len(content)), random.randrange(header)
    return random.choice(
        [
            ("has a bit flipped", _flipped(content, anywhere, random.randrange(8)), "checksum"),
            ("has a bit flipped in its first line", _flipped(content, in_header, 7), "damaged"),
            ("is cut short", content[:anywhere], "bytes"),
            ("is cut within its first line", content[:in_header], "damaged"),
            ("has grown", content + b"\0", "bytes"),
            ("is all zeros", bytes(len(content)), "begin"),
            ("is a copy of another", other, "another"),
            ("has lost its version", content.replace(b" 1 ", b" 0 ", 1), "first line"),
            ("has the next format", content.replace(b" 1 ", b" 2 ", 1), "version 2"),
            ("is deleted", None, "is missing"),
        ]
    )


def _flipped(content: bytes, position: int, bit: int) -> bytes:
    return content[:position] + bytes([content[position] ^ 1 << bit]) + content[position + 1 :]


def _set(disk: SimulatedDisk, name: str, content: bytes | None) -> None:
    disk.remove(FOLDER / name)
    if content is not None:
        disk.write(FOLDER / name, 0, [content])
        disk.sync(FOLDER / name)
    disk.sync(FOLDER)
