"""Writes a folder with one file for each epoch. A part appears only when it is whole."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pointstamp.errors import InputError
from pointstamp.io.formats import Format, part_name, parts_in
from pointstamp.io.sink import Sink, SinkContext
from pointstamp.io.writing.file_by_file import FileByFileSink
from pointstamp.io.writing.targets import hidden_name, reported


class PartsSink(FileByFileSink):
    def __init__(self, name: str, form: Format, file_sink: Callable[[str, Path], Sink]) -> None:
        """`file_sink(name, path)` writes one part at `path`, and calls it `name` in messages."""
        self._name = name
        self._format = form
        self._file_sink = file_sink
        self._folder = Path(name).absolute()
        self._staging = self._folder / hidden_name()
        self._created = False
        self._has_published = False

    def open(self, context: SinkContext) -> None:
        with reported(self._name, InputError):
            self._created = not self._folder.exists()
            if self._created:
                self._folder.mkdir(parents=True)
            # As with one file, a job that will end keeps the old output until it has succeeded.
            self._holds_back = context.bounded and bool(parts_in(self._folder))
            self._staging.mkdir()
        super().open(context)

    def complete(self, epoch: int) -> None:
        self._epoch = epoch
        self._finish_file()
        if not self._holds_back:
            self._publish()

    def abort(self) -> None:
        super().abort()
        shutil.rmtree(self._staging, ignore_errors=True)
        if self._created and not self._has_published:
            with suppress(OSError):
                self._folder.rmdir()

    def _new_file(self) -> Sink:
        return self._file_sink(self._name, self._staging / "current")

    def _finish_file(self) -> None:
        super()._finish_file()
        part = self._staging / part_name(self._epoch, self._format)
        with reported(self._name):
            (self._staging / "current").rename(part)

    def _publish(self) -> None:
        with reported(self._name):
            stale = set() if self._has_published else set(parts_in(self._folder))
            for part in parts_in(self._staging):
                stale.discard(part.replace(self._folder / part.name))
            for part in stale:
                part.unlink()
        self._has_published = True
