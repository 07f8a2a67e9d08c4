"""Writes a file, or a folder of parts, exactly once.

A transaction says which bytes go at which offset, and is saved before they are written. So to
write them again changes nothing, whoever does it and however late. A part, or a Parquet file, grows
under a hidden name, and gets its own by a link once it is whole.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from pointstamp.errors import CheckpointError, InputError, JobError
from pointstamp.io.disk import LOCAL_DISK, Disk, make_durable_folder
from pointstamp.io.formats import Format, part_epoch, part_name
from pointstamp.io.sink import SinkContext, TransactionalSink
from pointstamp.io.writing.spoolers import Spooler
from pointstamp.io.writing.targets import already_there, reported
from pointstamp_spec.vertex import Batch

# A file is known for a job's own by its length, and by this many bytes before its end.
_TAIL_BYTES = 256


class Extent(NamedTuple):
    """Some bytes of one file. A transaction holds these as plain tuples."""

    part: int | None
    """The part's epoch, in a folder."""
    offset: int = 0
    tail: bytes = b""
    """The last bytes before the offset."""
    data: bytes = b""
    state: Any = None
    """The spooler's, afterwards."""
    is_last: bool = False

    def following(self) -> "Extent":
        tail = (self.tail + self.data[-_TAIL_BYTES:])[-_TAIL_BYTES:]
        return self._replace(offset=self.offset + len(self.data), tail=tail, data=b"")


class CommittedSink(TransactionalSink):
    def __init__(self, name: str, form: Format, spooler: Spooler, disk: Disk = LOCAL_DISK) -> None:
        self._name = name
        self._is_folder = name.endswith("/")
        self._path = Path(name).resolve()
        self._folder = self._path if self._is_folder else self._path.parent
        self._format = form
        self._spooler = spooler
        self._disk = disk
        self._extents: list[Extent] = []
        # The end of what has been prepared. A folder begins as if after a part before the first.
        self._end = Extent(-1, is_last=True) if self._is_folder else Extent(None)
        self._last_part: Extent | None = None
        """The end of the last part that was finished."""
        self._place = crc32(bytes(self._path))

    def open(self, context: SinkContext) -> None:
        self._context = context
        saved = [] if context.saved is None else self._extents_of(context.saved)
        if context.saved is not None:
            self._end = Extent(*context.saved["end"])
            last_part = context.saved.get("last_part")
            self._last_part = last_part and Extent(*last_part)
        self._spooler.begin(context, None if self._end.is_last else self._end.state)
        with reported(self._name, InputError):
            if self._is_folder:
                make_durable_folder(self._disk, self._folder)
            self._refuse_others(is_new=context.saved is None)
            for extent in saved or ([] if self._is_folder else [self._end]):
                self._check_own(extent)
            if self._last_part and not any(extent.is_last for extent in saved):
                self._check_last_part(self._last_part, context.saved["place"])

    def encoder(self) -> Callable[[Batch], Any]:
        return self._spooler.encoder()

    def write(self, epoch: int, records: Any) -> None:
        if self._is_folder and self._end.is_last:
            self._end = Extent(epoch)
        self._spooler.add(records)

    def complete(self, epoch: int) -> None:
        if self._is_folder:
            self._cut(is_last=True)

    def prepare(self, is_last: bool) -> Any:
        if is_last and self._end.part == -1:
            self._end = Extent(0)  # An empty output has one empty part.
        if not self._end.is_last:
            self._cut(is_last)
        extents, self._extents = list(map(tuple, self._extents)), []
        transaction = {"format": self._format_name(), "extents": extents, "end": tuple(self._end)}
        if self._last_part:
            return {**transaction, "last_part": tuple(self._last_part), "place": self._place}
        return transaction

    def commit(self, transaction: Any) -> None:
        with reported(self._name):
            for extent in self._extents_of(transaction):
                if self._is_hidden:
                    self._write_hidden(extent)
                else:
                    self._write(self._path, extent)

    def _remainder(self, transaction: Any) -> Any:
        # Whoever reads a folder may take its finished parts away, and must not get them again.
        if not self._is_folder or not self._is_own(transaction):
            return transaction
        unfinished = [fields for fields in transaction["extents"] if not Extent(*fields).is_last]
        if len(unfinished) == len(transaction["extents"]):
            return transaction
        return transaction | {"extents": unfinished}

    # Preparing

    def _cut(self, is_last: bool) -> None:
        data = self._spooler.take(is_first=not self._end.offset, is_last=is_last)
        extent = self._end._replace(data=data, state=self._spooler.state, is_last=is_last)
        self._extents.append(extent)
        self._end = extent.following()
        if is_last:
            self._last_part = self._end if self._is_folder else None
            self._spooler.begin(self._context, None)

    def _format_name(self) -> str:
        return self._format.ending + "/" * self._is_folder

    def _is_own(self, transaction: Any) -> bool:
        return isinstance(transaction, dict) and transaction.get("format") == self._format_name()

    def _extents_of(self, transaction: Any) -> list[Extent]:
        if not self._is_own(transaction):
            raise CheckpointError(
                f"output {self._context.output!r} cannot go to {self._name}: when the checkpoint "
                "was taken, it went somewhere else or in another format"
            )
        return [Extent(*fields) for fields in transaction["extents"]]

    # Writing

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

    def _refuse_others(self, is_new: bool) -> None:
        end = self._end
        if self._is_folder:
            first_unfinished = (end.part or 0) + end.is_last
            epochs = map(part_epoch, self._disk.names(self._folder))
            is_other = any(epoch is not None and epoch >= first_unfinished for epoch in epochs)
        elif (size := self._disk.size(self._path)) is None:
            self._disk.names(self._folder)  # If there is no such folder, say so now.
            is_other = False
        else:
            is_other = not end.is_last if self._is_hidden else size > end.offset
        if is_other and is_new:
            raise already_there(self._name)
        if is_other:
            raise self._mismatch("it holds more than the checkpoint accounts for")

    def _check_own(self, extent: Extent) -> None:
        if self._is_hidden and self._disk.size(self._whole(extent)) is not None:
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

    def _check_last_part(self, end: Extent, place: int) -> None:
        """A reader may have taken the parts. But a folder that has moved must have brought them."""
        if self._disk.size(self._whole(end)) is not None:
            self._check_own(end)
        elif place != self._place:
            raise self._mismatch("it is another folder than the one that has the earlier parts")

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

    def _mismatch(self, cause: str) -> CheckpointError:
        return CheckpointError(f"{self._name} is not as this job left it: {cause}")
