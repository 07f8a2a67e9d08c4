"""Stores: immutable objects by name. A folder, an object store or a simulated disk can be one."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from pointstamp.errors import CheckpointError, InputError, JobError, PointstampError
from pointstamp.io.disk import LOCAL_DISK, Bytes, Disk, make_durable_folder
from pointstamp.io.paths import scheme_of
from pointstamp.io.s3.urls import is_s3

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

    def size(self, name: str) -> int:
        """An object's bytes, or 0 if it cannot be found."""


def store_at(location: str | os.PathLike[str]) -> Store:
    """The store in a folder, or at ``s3://BUCKET/PREFIX``. It can be pickled."""
    if is_s3(location):
        from pointstamp.io.s3.store import S3Store

        return S3Store(os.fspath(location))
    if scheme := scheme_of(location):
        raise unknown_scheme(scheme)
    return FolderStore(os.fspath(location))


def unknown_scheme(scheme: str) -> InputError:
    return InputError(
        f"checkpoints go in a folder or at an s3:// URL; {scheme}:// URLs are not supported"
    )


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
