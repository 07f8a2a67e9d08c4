"""Writes an output without checkpoints. Its bytes wait in a local file that has no name."""

import tempfile
from contextlib import suppress
from typing import IO

from pointstamp.errors import InputError
from pointstamp.io.s3.connection import at_start
from pointstamp.io.s3.content import Content, of_file
from pointstamp.io.s3.destination import Destination
from pointstamp.io.s3.uploading import check_writable, put_over
from pointstamp.io.sink import Sink, SinkContext
from pointstamp.io.writing.file_by_file import FileByFileSink
from pointstamp.io.writing.file_sinks import file_sink
from pointstamp.io.writing.targets import Target, reported


class PlainS3Sink(FileByFileSink):
    """Like a local output, it replaces an old one, but only when it has something to show."""

    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._local_name = f"the temporary file for {destination.name}"
        self._start = 0
        self._unpublished: dict[str, Content] = {}
        self._stale: set[str] = set()

    def open(self, context: SinkContext) -> None:
        destination = self._destination
        with at_start():
            check_writable(destination.bucket, destination.key(0))
            if destination.has_parts:
                self._stale = set(destination.parts())
        # A job that will end keeps the old parts until it has succeeded.
        self._holds_back = context.bounded and bool(self._stale)
        with reported(self._local_name, InputError):
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        super().open(context)

    def complete(self, epoch: int) -> None:
        if self._destination.has_parts:
            self._finish_file()
            if not self._holds_back:
                self._publish()

    def abort(self) -> None:
        super().abort()
        with suppress(OSError):
            self._file.close()

    def _new_file(self) -> Sink:
        self._start = self._file.tell()
        target = _Appending(self._destination.name, self._local_name, self._file)
        return file_sink(target, self._destination.format)

    def _finish_file(self) -> None:
        super()._finish_file()
        with reported(self._local_name):
            self._unpublished[self._destination.key(self._epoch)] = of_file(self._file, self._start)

    def _publish(self) -> None:
        bucket = self._destination.bucket
        for key, content in self._unpublished.items():
            put_over(bucket, key, content)
        for key in self._stale - self._unpublished.keys():
            bucket.delete(key)
        self._unpublished, self._stale = {}, set()
        self._file.truncate(self._file.seek(0))


class _Appending(Target):
    def __init__(self, name: str, local_name: str, file: IO[bytes]) -> None:
        self.name = name
        self._local_name = local_name
        self._file = file

    def write(self, data: bytes) -> None:
        with reported(self._local_name):
            self._file.write(data)
