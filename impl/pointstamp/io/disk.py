"""The few file operations on which durability rests. The checker has a simulated disk."""

import fcntl
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

Bytes = bytes | bytearray | memoryview


class Disk(Protocol):
    """A power loss may undo whatever has not been synced. Failures are `OSError`."""

    def write(self, path: Path, offset: int, chunks: Iterable[Bytes]) -> None:
        """Write at an offset, creating the file if need be."""

    def sync(self, path: Path) -> None:
        """Make a file's bytes durable, or a folder's entries."""

    def link(self, existing: Path, new: Path) -> None:
        """Give a file a second name, or raise `FileExistsError`."""

    def remove(self, path: Path) -> None:
        """Remove a name, if it is there."""

    def make_folder(self, path: Path) -> None:
        """Make a folder, if it is not there. Its parent is."""

    def read(self, path: Path, offset: int = 0, length: int = -1) -> bytes: ...

    def size(self, path: Path) -> int | None:
        """None if there is no such file or folder."""

    def names(self, folder: Path) -> list[str]: ...


class LocalDisk:
    def write(self, path: Path, offset: int, chunks: Iterable[Bytes]) -> None:
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as file:
            file.seek(offset)
            file.writelines(chunks)

    def sync(self, path: Path) -> None:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            sync_descriptor(descriptor)
        finally:
            os.close(descriptor)

    def link(self, existing: Path, new: Path) -> None:
        os.link(existing, new)

    def remove(self, path: Path) -> None:
        path.unlink(missing_ok=True)

    def make_folder(self, path: Path) -> None:
        path.mkdir(exist_ok=True)

    def read(self, path: Path, offset: int = 0, length: int = -1) -> bytes:
        with path.open("rb") as file:
            file.seek(offset)
            return file.read(length)

    def size(self, path: Path) -> int | None:
        try:
            return path.stat().st_size
        except FileNotFoundError:
            return None

    def names(self, folder: Path) -> list[str]:
        return [path.name for path in folder.iterdir()]


LOCAL_DISK = LocalDisk()


def sync_descriptor(descriptor: int) -> None:
    # On macOS, a plain fsync leaves the bytes in the drive's own cache.
    if hasattr(fcntl, "F_FULLFSYNC"):
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        except OSError:
            os.fsync(descriptor)
    else:
        os.fsync(descriptor)


def make_durable_folder(disk: Disk, folder: Path) -> None:
    """Make a folder and any missing parents, so that a power loss does not undo them."""
    if disk.size(folder.parent) is None:
        make_durable_folder(disk, folder.parent)
    disk.make_folder(folder)
    # Also if it was there already: whoever made it may have died before this.
    disk.sync(folder.parent)
