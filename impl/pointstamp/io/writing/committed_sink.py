"""Writes a local file, or a folder of parts, exactly once.

A part, or a Parquet file, grows under a hidden name, and gets its own by a link once it is whole.
"""

from pathlib import Path

from pointstamp.errors import InputError, JobError
from pointstamp.io.disk import LOCAL_DISK, Disk, make_durable_folder
from pointstamp.io.formats import Format, part_epoch, part_name
from pointstamp.io.sink import SinkContext
from pointstamp.io.writing.extents import Extent, ExtentSink
from pointstamp.io.writing.spoolers import Spooler
from pointstamp.io.writing.targets import reported


class CommittedSink(ExtentSink):
    def __init__(self, name: str, form: Format, spooler: Spooler, disk: Disk = LOCAL_DISK) -> None:
        self._path = Path(name).resolve()
        super().__init__(name, form, spooler, bytes(self._path))
        self._folder = self._path if self._is_folder else self._path.parent
        self._disk = disk

    def _vet(self, context: SinkContext) -> None:
        self.open(context)  # Here that only looks.

    # Writing

    def _publish(self, extent: Extent) -> None:
        with reported(self._name):
            if self._is_hidden:
                self._write_hidden(extent)
            else:
                self._write(self._path, extent)

    @property
    def _is_hidden(self) -> bool:
        return self._is_folder or not self._spooler.is_readable

    def _whole(self, extent: Extent) -> Path:
        if extent.part is None:
            return self._path
        return self._folder / part_name(extent.part, self._format)

    def _spool(self, extent: Extent) -> Path:
        whole = self._whole(extent)
        return whole.with_name(f".{whole.name[:100]}.{self._context.job}.partial")

    def _write(self, path: Path, extent: Extent) -> None:
        size = self._disk.size(path)
        if (size or 0) < extent.offset:
            raise JobError(f"{path} has lost bytes that this job wrote to it")
        if extent.data and size and not self._agrees(path, extent):
            raise JobError(f"something else has written to {path}, where this job's output goes")
        if extent.data or size is None:
            self._disk.write(path, extent.offset, [extent.data])
            self._disk.sync(path)
        if not extent.offset and (extent.data or size is None or extent.is_last):
            self._disk.sync(self._folder)

    def _write_hidden(self, extent: Extent) -> None:
        whole, spool, is_linked = self._whole(extent), self._spool(extent), False
        try:
            if self._disk.size(whole) is None and (extent.data or extent.is_last):
                self._write(spool, extent)
                if extent.is_last:
                    self._disk.link(self._spooler.finish(self._disk, spool, extent.state), whole)
                    is_linked = True
        except (OSError, JobError):
            # Another run may have finished the file, and cleared up, in the meantime.
            if self._disk.size(whole) is None:
                raise
        if extent.is_last:
            if not is_linked and not self._is_own_whole(extent):
                raise JobError(f"something else has written {whole}, where this job's output goes")
            self._disk.sync(self._folder)
            self._clear_up(spool)

    def _clear_up(self, spool: Path) -> None:
        self._disk.remove(spool)
        for name in self._disk.names(self._folder) if not self._spooler.is_readable else ():
            if name.startswith(spool.name):
                self._disk.remove(self._folder / name)

    # Telling this job's files from others

    def _inspect(self, saved: list[Extent]) -> None:
        with reported(self._name, InputError):
            if self._is_folder:
                make_durable_folder(self._disk, self._folder)
            super()._inspect(saved)

    def _holds_more(self) -> bool:
        if self._is_folder:
            epochs = map(part_epoch, self._disk.names(self._folder))
            return any(epoch is not None and epoch >= self._first_unfinished for epoch in epochs)
        if (size := self._disk.size(self._path)) is None:
            self._disk.names(self._folder)  # If there is no such folder, say so now.
            return False
        return not self._end.is_last if self._is_hidden else size > self._end.offset

    def _has_whole(self, extent: Extent) -> bool:
        return self._disk.size(self._whole(extent)) is not None

    def _check_own(self, extent: Extent) -> None:
        if self._is_hidden and self._has_whole(extent):
            if not self._is_own_whole(extent):
                raise self._mismatch(f"{self._whole(extent).name} is not the file that it wrote")
            return
        path = self._spool(extent) if self._is_hidden else self._path
        size = self._disk.size(path)
        if (size or 0) < extent.offset:
            found = "is gone" if size is None else f"has {size:,} bytes"
            raise self._mismatch(f"it {found}, and {extent.offset:,} had been written")
        if size and not self._agrees(path, extent):
            raise self._mismatch("its bytes are not those that this job wrote")

    def _is_own_whole(self, extent: Extent) -> bool:
        whole = self._whole(extent)
        if not self._spooler.is_readable:
            return self._spooler.has_made(whole)
        is_as_long = self._disk.size(whole) == extent.offset + len(extent.data)
        return is_as_long and self._agrees(whole, extent)

    def _agrees(self, path: Path, extent: Extent) -> bool:
        """A write that was cut short leaves a prefix. After a power loss, some may be zeros."""
        expected = extent.tail + extent.data
        found = self._disk.read(path, extent.offset - len(extent.tail), len(expected))
        pairs = zip(found, expected, strict=False)
        return expected.startswith(found) or all(got in (wanted, 0) for got, wanted in pairs)
