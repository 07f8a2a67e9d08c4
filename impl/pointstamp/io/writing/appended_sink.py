"""Appends to one text file at least once: a restart keeps what is there, and may repeat some."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pointstamp.errors import CheckpointError, InputError
from pointstamp.io.disk import LOCAL_DISK, sync_descriptor
from pointstamp.io.formats import DELIMITERS, Format
from pointstamp.io.reading.quoting import Quoting, unquoted
from pointstamp.io.sink import SinkContext, TransactionalSink
from pointstamp.io.writing.spoolers import LineSpooler
from pointstamp.io.writing.targets import already_there, reported
from pointstamp_spec.vertex import Batch


class AppendedSink(TransactionalSink):
    """A transaction has the file's length and header before it, and the bytes to append."""

    def __init__(self, name: str, form: Format) -> None:
        self._name = name
        self._path = Path(name).absolute()
        self._format = form
        self._spooler = LineSpooler(name, form)

    def _vet(self, context: SinkContext) -> None:
        saved = context.saved
        with reported(self._name, InputError):
            self._size = LOCAL_DISK.size(self._path) or 0
        if saved is None:
            if self._size:
                raise already_there(self._name)
            return
        is_ours = isinstance(saved, dict) and saved.get("appends") == self._format.ending
        if not is_ours or self._size < saved["size"]:
            raise CheckpointError(f"{self._name} is not as this job left it: it is another file")

    def open(self, context: SinkContext) -> None:
        self._vet(context)
        with reported(self._name, InputError):
            header = None if context.saved is None else self._resume(context.saved)
            self._file = self._path.open("ab", buffering=0)
            LOCAL_DISK.sync(self._path.parent)
        self._spooler.begin(context, header)

    def encoder(self) -> Callable[[Batch], Any]:
        return self._spooler.encoder()

    def write(self, epoch: int, records: Any) -> None:
        self._spooler.add(records)

    def prepare(self, is_last: bool) -> Any:
        data = self._spooler.take(is_first=False, is_last=is_last)
        self._size += len(data)
        state = {"appends": self._format.ending, "size": self._size, "header": self._spooler.state}
        return state | {"data": data}

    def commit(self, transaction: Any) -> None:
        if data := transaction["data"]:
            with reported(self._name):
                rest = memoryview(data)
                while rest:
                    rest = rest[self._file.write(rest) :]
                sync_descriptor(self._file.fileno())

    def close(self) -> None:
        self._file.close()

    def abort(self) -> None:
        self._file.close()

    def _resume(self, saved: Any) -> Any:
        """Cut off a record that was torn by the crash. Returns the header."""
        if self._size == saved["size"]:
            return saved["header"]
        # After a power loss, what was not synced may read as zeros.
        later = LOCAL_DISK.read(self._path, saved["size"]).rstrip(b"\0")
        delimiter = DELIMITERS.get(self._format.syntax)
        quoting = Quoting(delimiter) if delimiter else None
        later = later[: quoting.whole_records(later) if quoting else later.rfind(b"\n") + 1]
        self._size = saved["size"] + len(later)
        os.truncate(self._path, self._size)
        if quoting and later and saved["header"] is None:
            first = next(quoting.records(later))
            return tuple(unquoted(field).decode() for field in quoting.raw_fields(first))
        return saved["header"]
