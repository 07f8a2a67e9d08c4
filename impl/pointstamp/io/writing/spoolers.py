"""Turns encoded batches into bytes that are only ever appended, for the sinks under checkpoints."""

import gzip
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from pointstamp.io.disk import Disk
from pointstamp.io.formats import Format
from pointstamp.io.sink import SinkContext
from pointstamp.io.writing.line_sink import LineSink
from pointstamp.io.writing.targets import Buffer
from pointstamp_spec.vertex import Batch


class Spooler(ABC):
    """The writer of one file at a time."""

    is_readable = True
    """Whether the bytes are the file itself. If not, `finish` makes the file from them."""

    @abstractmethod
    def begin(self, context: SinkContext, state: Any) -> None:
        """Go on with a file from its saved `state`, or with None begin one."""

    @property
    @abstractmethod
    def state(self) -> Any: ...

    @abstractmethod
    def encoder(self) -> Callable[[Batch], Any]: ...

    @abstractmethod
    def add(self, records: Any) -> None: ...

    @abstractmethod
    def take(self, is_first: bool, is_last: bool) -> bytes:
        """The file's next bytes."""

    def finish(self, disk: Disk, spool: Path, state: Any) -> Path:
        """Where the whole file is, synced. The name of a new one must begin with the spool's."""
        return spool

    def convert(self, spool: IO[bytes], whole: IO[bytes], state: Any) -> None:
        """Make the file from all its bytes. Asked only if it is not readable."""
        raise NotImplementedError

    def has_made(self, whole: Path) -> bool:
        """Whether `finish` made this file for this job. Asked only if it is not readable."""
        raise NotImplementedError


def scratch_beside(spool: Path) -> Path:
    return spool.with_name(f"{spool.name}.{secrets.token_hex(4)}")


class LineSpooler(Spooler):
    """With gzip, each checkpoint's bytes are a member of their own. Readers join the members."""

    def __init__(self, name: str, form: Format) -> None:
        self._buffer = Buffer(name)
        self._format = form

    def begin(self, context: SinkContext, state: Any) -> None:
        self._lines = LineSink(self._buffer, replace(self._format, ending=""))
        self._lines.open(context)
        self._lines.header = state

    @property
    def state(self) -> Any:
        return self._lines.header

    def encoder(self) -> Callable[[Batch], Any]:
        return self._lines.encoder()

    def add(self, records: Any) -> None:
        self._lines.write(0, records)

    def take(self, is_first: bool, is_last: bool) -> bytes:
        if is_last:
            self._lines.close()
        data = self._buffer.take()
        if self._format.gzipped and (data or (is_first and is_last)):
            return gzip.compress(data, compresslevel=6, mtime=0)
        return data
