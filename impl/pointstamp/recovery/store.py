"""Stores: immutable objects by name. A folder, an object store or a simulated disk can be one."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from pointstamp.errors import CheckpointError, JobError, PointstampError
from pointstamp.io.disk import LOCAL_DISK, Bytes, Disk, make_durable_folder

UNFINISHED = ".tmp"
"""How the name of an object that was not written to its end may end."""


class Store(Protocol):
    @property
    def location(self) -> str:
        """What to call it in messages."""

    def create(self) -> None:
        """Prepare to be written to."""

    def put_if_absent(self, name: str, chunks: Sequence[Bytes]) -> bool:
        """Add an object whole and durably, or return False if the name is taken."""

    def get(self, name: str) -> bytes | None: ...

    def list(self) -> list[str]:
        """Every name that exists throughout the call, and any that come or go during it."""

    def delete(self, name: str) -> None: ...


class FolderStore:
    """An object is written under another name, synced, and then linked to its own."""

    noun = "checkpoint"

    def __init__(self, location: str, disk: Disk = LOCAL_DISK) -> None:
        self.location = location
        self._folder = Path(location).expanduser().absolute()
        self._disk = disk

    def create(self) -> None:
        with self._reported("create", CheckpointError):
            make_durable_folder(self._disk, self._folder)

    def put_if_absent(self, name: str, chunks: Sequence[Bytes]) -> bool:
        unfinished = self._folder / f"{name}.{secrets.token_hex(4)}{UNFINISHED}"
        with self._reported("write to", JobError):
            try:
                self._disk.write(unfinished, 0, chunks)
                self._disk.sync(unfinished)
                self._disk.link(unfinished, self._folder / name)
            except FileExistsError:
                return False
            except FileNotFoundError:
                # Whoever took the name may already have cleared up this attempt at it.
                if self._disk.size(self._folder / name) is None:
                    raise
                return False
            finally:
                with suppress(OSError):
                    self._disk.remove(unfinished)
            self._disk.sync(self._folder)
        return True

    def get(self, name: str) -> bytes | None:
        with self._reported(f"read {name} in", CheckpointError), suppress(FileNotFoundError):
            return self._disk.read(self._folder / name)
        return None

    def list(self) -> list[str]:
        with self._reported("read", CheckpointError), suppress(FileNotFoundError):
            return self._disk.names(self._folder)
        return []

    def delete(self, name: str) -> None:
        with self._reported("delete from", JobError):
            self._disk.remove(self._folder / name)

    def size(self, name: str) -> int:
        """An object's bytes on the disk, or 0 if it cannot be found."""
        with suppress(OSError):
            return self._disk.size(self._folder / name) or 0
        return 0

    @contextmanager
    def _reported(self, act: str, kind: type[PointstampError]) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = error.strerror or error
            raise kind(f"cannot {act} the {self.noun} folder {self.location}: {cause}") from None
