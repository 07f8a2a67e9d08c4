"""Writes a folder with one file for each epoch. A part appears only when it is whole."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pointstamp.errors import InputError
from pointstamp.io.formats import Format, part_name, parts_in
from pointstamp.io.sink import Sink, SinkContext
from pointstamp.io.writing.targets import hidden_name, reported
from pointstamp_spec.vertex import Batch


class PartsSink(Sink):
    def __init__(self, name: str, form: Format, file_sink: Callable[[str, Path], Sink]) -> None:
        """`file_sink(name, path)` writes one part at `path`, and calls it `name` in messages."""
        self._name = name
        self._format = form
        self._file_sink = file_sink
        self._folder = Path(name).absolute()
        self._staging = self._folder / hidden_name()
        self._part: Sink | None = None
        self._epoch = 0
        self._created = False
        self._has_published = False

    def open(self, context: SinkContext) -> None:
        self._context = context
        with reported(self._name, InputError):
            self._created = not self._folder.exists()
            if self._created:
                self._folder.mkdir(parents=True)
            # As with one file, a job that will end keeps the old output until it has succeeded.
            self._holds_back = context.bounded and bool(parts_in(self._folder))
            self._staging.mkdir()
        self._encoder = self._current_part().encoder()

    @property
    def _begins_afresh(self) -> bool:
        return True

    def encoder(self) -> Callable[[Batch], Any]:
        return self._encoder

    def write(self, epoch: int, records: Any) -> None:
        self._epoch = epoch
        self._current_part().write(epoch, records)

    def complete(self, epoch: int) -> None:
        self._finish_part(epoch)
        if not self._holds_back:
            self._publish()

    def close(self) -> None:
        try:
            # The part of an epoch that was cut short, or the empty part of an empty output.
            if self._part is not None:
                self._finish_part(self._epoch)
            self._publish()
        finally:
            self.abort()

    def abort(self) -> None:
        if self._part is not None:
            self._part.abort()
        shutil.rmtree(self._staging, ignore_errors=True)
        if self._created and not self._has_published:
            with suppress(OSError):
                self._folder.rmdir()

    def _current_part(self) -> Sink:
        if self._part is None:
            self._part = self._file_sink(self._name, self._staging / "current")
            self._part.open(self._context)
        return self._part

    def _finish_part(self, epoch: int) -> None:
        self._current_part().close()
        self._part = None
        with reported(self._name):
            (self._staging / "current").rename(self._staging / part_name(epoch, self._format))

    def _publish(self) -> None:
        with reported(self._name):
            stale = set() if self._has_published else set(parts_in(self._folder))
            for part in parts_in(self._staging):
                stale.discard(part.replace(self._folder / part.name))
            for part in stale:
                part.unlink()
        self._has_published = True
