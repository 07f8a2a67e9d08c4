"""Where a sink's bytes go: standard output, or a file that a failed job does not destroy."""

import errno
import io
import os
import secrets
import stat
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pointstamp.errors import InputError, JobError, PointstampError


@contextmanager
def reported(name: str, kind: type[PointstampError] = JobError) -> Iterator[None]:
    """Turn the system's errors into ours, with the path."""
    try:
        yield
    except OSError as error:
        raise kind(f"cannot write {name}: {error.strerror or error}") from None


def already_there(name: str) -> InputError:
    return InputError(
        f"{name} is there already, and is not this job's. A job with checkpoints replaces nothing: "
        "move it away, or choose another path"
    )


def hidden_name() -> str:
    """A name for something that is not ready to be seen."""
    return f".pointstamp-{secrets.token_hex(6)}.tmp"


class Target(ABC):
    """Nothing is buffered: what `write` was given can be read when it returns."""

    name: str

    @property
    def folder(self) -> Path | None:
        """Where it is, if it is a regular file."""
        return None

    def open(self, bounded: bool, *, hidden: bool = False) -> None:  # noqa: B027
        """Raise `InputError` if it cannot be written."""

    @abstractmethod
    def write(self, data: bytes) -> None: ...

    def close(self) -> None:  # noqa: B027
        """The output is whole."""

    def abort(self) -> None:  # noqa: B027
        """The job failed. This never raises."""


class Buffer(Target):
    """Keeps the bytes for someone else to write."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._chunks: list[bytes] = []

    def write(self, data: bytes) -> None:
        self._chunks.append(data)

    def take(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


class StandardOutput(Target):
    name = "standard output"

    def write(self, data: bytes) -> None:
        try:
            sys.stdout.flush()
            if hasattr(sys.stdout, "buffer"):
                # Python aborts as it exits if a blocked thread holds the buffer's lock.
                raw = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
                rest = memoryview(data)
                while rest:
                    rest = rest[raw.write(rest) or 0 :]
            else:  # A notebook's takes only text.
                sys.stdout.write(data.decode())
            sys.stdout.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise JobError(f"cannot write {self.name}: {error.strerror}") from None


class OutputFile(Target):
    """A file that is written in place, so that it can be tailed, unless that risks an old one."""

    def __init__(self, name: str, path: Path) -> None:
        self.name = name
        self._path = path.absolute()
        self._file: io.FileIO | None = None
        self._staged: Path | None = None
        self._created_empty = False
        self._is_regular = True

    @property
    def folder(self) -> Path | None:
        return self._path.parent if self._is_regular else None

    def open(self, bounded: bool, *, hidden: bool = False) -> None:
        """With `hidden`, even a new file appears only when it is whole."""
        with reported(self.name, InputError):
            try:
                mode = self._path.stat().st_mode
            except FileNotFoundError:
                mode = None
            if mode is not None and not os.access(self._path, os.W_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            self._is_regular = mode is None or stat.S_ISREG(mode)
            if not self._is_regular:
                return
            # A link stays a link, and what it points to is replaced.
            self._path = self._path.resolve()
            if hidden or (bounded and mode is not None):
                self._stage(mode)
            elif mode is None:
                self._file = io.FileIO(self._path, "x")
                self._created_empty = True

    def write(self, data: bytes) -> None:
        with reported(self.name):
            file = self._opened()
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(file.fileno(), rest) :]
                self._created_empty = False

    def close(self) -> None:
        with reported(self.name):
            with self._opened() as file:
                if self._staged is not None:
                    os.fsync(file.fileno())
            if self._staged is not None:
                self._staged.replace(self._path)
        self._staged = None
        self._created_empty = False

    def abort(self) -> None:
        with suppress(OSError):
            if self._file is not None:
                self._file.close()
            elif not self._is_regular:
                # Let go of a reader that waits at the other end of a pipe.
                os.close(os.open(self._path, os.O_WRONLY | os.O_NONBLOCK))
        with suppress(OSError):
            if self._staged is not None:
                self._staged.unlink()
            elif self._created_empty:
                self._path.unlink()

    def _stage(self, mode: int | None) -> None:
        staged = self._path.with_name(hidden_name())
        self._file = io.FileIO(staged, "x")
        self._staged = staged
        if mode is not None:
            with suppress(OSError):  # Some file systems have no permissions.
                staged.chmod(stat.S_IMODE(mode))

    def _opened(self) -> io.FileIO:
        # As late as can be, since this empties an old file, or waits for a pipe's reader.
        if self._file is None:
            self._file = io.FileIO(self._path, "w")
        return self._file
