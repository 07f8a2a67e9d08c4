"""A disk that never fails, and so has few states and is quick to copy."""

from collections.abc import Iterable
from pathlib import Path

from pointstamp.io.disk import Bytes


class SoundDisk:
    """A link copies its file, which nobody can tell, since the store never changes an object."""

    struck = None

    def __init__(self) -> None:
        self._contents: dict[str, bytes] = {"/": b""}
        """By path, in order. A folder is an empty file."""

    def restart(self) -> None:
        pass

    def peek(self, path: Path) -> bytes:
        return self._contents.get(str(path), b"")

    def write(self, path: Path, offset: int, chunks: Iterable[Bytes]) -> None:
        old, data = self.peek(path), b"".join(chunks)
        new = old[:offset].ljust(offset, b"\0") + data + old[offset + len(data) :]
        self._put(path, new if data else old)

    def sync(self, path: Path) -> None:
        self.read(path)

    def link(self, existing: Path, new: Path) -> None:
        if str(new) in self._contents:
            raise FileExistsError(new)
        self._put(new, self.read(existing))

    def remove(self, path: Path) -> None:
        self._contents.pop(str(path), None)

    def make_folder(self, path: Path) -> None:
        self._put(path, b"")

    def read(self, path: Path, offset: int = 0, length: int = -1) -> bytes:
        if str(path) not in self._contents:
            raise FileNotFoundError(path)
        return self.peek(path)[offset : None if length < 0 else offset + length]

    def size(self, path: Path) -> int | None:
        return len(self.peek(path)) if str(path) in self._contents else None

    def names(self, folder: Path) -> list[str]:
        self.sync(folder)
        places = (path.rpartition("/") for path in self._contents)
        return [name for parent, _, name in places if parent == str(folder)]

    def _put(self, path: Path, content: bytes) -> None:
        self._contents = dict(sorted({**self._contents, str(path): content}.items()))
