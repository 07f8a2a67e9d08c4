"""A write adds a folder, and then replaces the manifest by one rename."""

import fcntl
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pointstamp import InputError
from pointstamp.warp.fdb.manifest import NAME, Manifest

_LOCK = "fdb.lock"
_SEGMENT = re.compile(r"segment-[0-9a-f]{32}")


class Transaction:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.old: Manifest | None = None
        self.segment = folder / f"segment-{uuid.uuid4().hex}"
        self.is_published = False

    def commit(self, manifest: Manifest) -> None:
        draft = self.segment / NAME
        draft.write_bytes(manifest.to_bytes())
        for path in (*self.segment.iterdir(), self.segment, self.folder):
            _sync(path)
        # Set first: an interrupt just after the rename must not remove what it published.
        self.is_published = True
        draft.replace(self.folder / NAME)
        _sync(self.folder)
        _sync(self.folder.parent)

    def remove_unused_segments(self) -> None:
        """Those of writers that died, and those that the last write replaced."""
        used = {segment.name for segment in self.old.segments} if self.old else set()
        for path in self.folder.iterdir():
            if _SEGMENT.fullmatch(path.name) and path.name not in used:
                shutil.rmtree(path)


@contextmanager
def transaction(folder: Path) -> Iterator[Transaction]:
    """Writers take turns. Readers take no lock."""
    folder.mkdir(parents=True, exist_ok=True)
    names = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
    if names and not names & {NAME, _LOCK}:
        raise InputError(f"{folder} holds other files, and no data set: name a new or empty folder")
    with (folder / _LOCK).open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        write = Transaction(folder)
        if (folder / NAME).exists():
            write.old = Manifest.from_bytes((folder / NAME).read_bytes(), folder)
        write.remove_unused_segments()
        write.segment.mkdir()
        try:
            yield write
        finally:
            if not write.is_published:
                shutil.rmtree(write.segment, ignore_errors=True)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
