"""A simulated disk, which fails in the ways that a real one may."""

import errno
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from pointstamp.io.disk import Bytes
from pointstamp_checker.moves import DiskFault


class Struck(BaseException):
    """The process died in this operation. No handler of its own can run."""


@dataclass
class _File:
    content: bytearray = field(default_factory=bytearray)
    synced: bytes = b""
    unsynced: list[tuple[int, bytes]] = field(default_factory=list)
    """The writes since the last sync, each with its offset."""


@dataclass
class _Folder:
    entries: dict[str, "_File | _Folder"] = field(default_factory=dict)
    synced: dict[str, "_File | _Folder"] = field(default_factory=dict)
    unsynced: list[tuple[str, "_File | _Folder | None"]] = field(default_factory=list)
    """The names that were given or removed since the last sync."""


class SimulatedDisk:
    """Once it is armed, a fault strikes in the middle of some later operation that changes it."""

    def __init__(self) -> None:
        self.struck: DiskFault | None = None
        self._root = _Folder()
        self._armed: DiskFault | None = None
        self._countdown = 0
        self._random = Random(0)

    def arm(self, fault: DiskFault) -> None:
        self._armed, self._countdown, self._random = fault, fault.after, Random(fault.seed)

    def restart(self) -> None:
        """Bring the machine back after a fault, with room on its disk."""
        if self.struck and self.struck.kind == "power":
            self._lose_power(self._root, set())
        self.struck = None

    def peek(self, path: Path) -> bytes:
        """What another process would read."""
        file = self._find(path)
        return bytes(file.content) if isinstance(file, _File) else b""

    # The operations

    def write(self, path: Path, offset: int, chunks: Iterable[Bytes]) -> None:
        self._check_alive()
        folder = self._folder(path.parent)
        if path.name not in folder.entries:
            self._count_down()
            self._name(folder, path.name, _File())
        file, data = self._file(path), b"".join(chunks)
        try:
            self._count_down()
            if self.struck:
                raise _error(errno.ENOSPC)
        except (Struck, OSError):
            data = data[: self._random.randrange(len(data) + 1)]
            raise
        finally:
            _overwrite(file.content, offset, data)
            file.unsynced.append((offset, data))

    def sync(self, path: Path) -> None:
        self._count_down()
        node = self._find(path)
        if node is None:
            raise _error(errno.ENOENT)
        if isinstance(node, _File):
            node.synced = bytes(node.content)
        else:
            node.synced = dict(node.entries)
        node.unsynced.clear()

    def link(self, existing: Path, new: Path) -> None:
        self._count_down()
        file, folder = self._file(existing), self._folder(new.parent)
        if new.name in folder.entries:
            raise _error(errno.EEXIST)
        self._name(folder, new.name, file)

    def remove(self, path: Path) -> None:
        self._count_down()
        if self._find(path) is not None:
            self._name(self._folder(path.parent), path.name, None)

    def make_folder(self, path: Path) -> None:
        self._count_down()
        if self._find(path) is None:
            self._name(self._folder(path.parent), path.name, _Folder())

    def read(self, path: Path, offset: int = 0, length: int = -1) -> bytes:
        self._check_alive()
        return bytes(self._file(path).content[offset : None if length < 0 else offset + length])

    def size(self, path: Path) -> int | None:
        self._check_alive()
        node = self._find(path)
        return None if node is None else len(node.content) if isinstance(node, _File) else 0

    def names(self, folder: Path) -> list[str]:
        self._check_alive()
        return list(self._folder(folder).entries)

    # Faults

    def _count_down(self) -> None:
        if self._armed and not self._countdown:
            self.struck, self._armed = self._armed, None
        self._countdown -= 1
        self._check_alive()

    def _check_alive(self) -> None:
        if self.struck and self.struck.kind != "full":
            raise Struck

    def _lose_power(self, node: _File | _Folder, seen: set[int]) -> None:
        """Each unsynced change is kept or lost by itself, and a write may be kept in part."""
        if id(node) in seen:
            return
        seen.add(id(node))
        survives = self._random.choice([0, 0.5, 0.5, 1])
        if isinstance(node, _File):
            node.content = bytearray(node.synced)
            for offset, data in node.unsynced:
                if self._random.random() < survives:
                    torn = self._random.choice([len(data), self._random.randrange(len(data) + 1)])
                    _overwrite(node.content, offset, data[:torn])
                    # The file's new length may get to the disk without its bytes.
                    if self._random.random() < 0.5:
                        node.content += bytes(max(0, offset + len(data) - len(node.content)))
            node.synced = bytes(node.content)
        else:
            node.entries = dict(node.synced)
            for name, target in node.unsynced:
                if self._random.random() < survives:
                    _set_entry(node, name, target)
            node.synced = dict(node.entries)
            for child in node.entries.values():
                self._lose_power(child, seen)
        node.unsynced.clear()

    # The tree

    def _name(self, folder: _Folder, name: str, target: _File | _Folder | None) -> None:
        _set_entry(folder, name, target)
        folder.unsynced.append((name, target))

    def _find(self, path: Path) -> _File | _Folder | None:
        node: _File | _Folder | None = self._root
        for name in path.parts[1:]:
            node = node.entries.get(name) if isinstance(node, _Folder) else None
        return node

    def _file(self, path: Path) -> _File:
        if not isinstance(node := self._find(path), _File):
            raise _error(errno.ENOENT)
        return node

    def _folder(self, path: Path) -> _Folder:
        if not isinstance(node := self._find(path), _Folder):
            raise _error(errno.ENOENT)
        return node


def _set_entry(folder: _Folder, name: str, target: _File | _Folder | None) -> None:
    if target is None:
        folder.entries.pop(name, None)
    else:
        folder.entries[name] = target


def _overwrite(content: bytearray, offset: int, data: bytes) -> None:
    if data:
        content += bytes(max(0, offset - len(content)))
        content[offset : offset + len(data)] = data


def _error(number: int) -> OSError:
    return OSError(number, os.strerror(number))
