"""Writes an object, or parts under a prefix, exactly once.

An object cannot grow. So each extent but a file's last is put as a hidden *piece*, and with the
last they are joined. Every put is conditional, and its mark follows from the transaction alone. So
to repeat one changes nothing, whoever does it, unless a reader has taken the object away.
"""

import tempfile
from contextlib import ExitStack
from zlib import crc32

from pointstamp.errors import JobError
from pointstamp.io.s3.background import side_by_side
from pointstamp.io.s3.bucket import Entry
from pointstamp.io.s3.connection import at_start
from pointstamp.io.s3.content import Content, of_chunks, of_file
from pointstamp.io.s3.destination import Destination
from pointstamp.io.s3.probe import require_conditional_writes
from pointstamp.io.s3.uploading import put_if_absent
from pointstamp.io.writing.extents import Extent, ExtentSink
from pointstamp.io.writing.spoolers import Spooler
from pointstamp.io.writing.targets import reported

_REQUESTS_AT_ONCE = 8
_OFFSET_DIGITS = 16


class CommittedS3Sink(ExtentSink):
    def __init__(self, destination: Destination, spooler: Spooler) -> None:
        super().__init__(destination.name, destination.format, spooler, destination.name.encode())
        self._destination = destination
        self._bucket = destination.bucket

    # Writing

    def _publish(self, extent: Extent) -> None:
        if extent.is_last:
            self._finish(extent)
        elif extent.data:
            piece = f"{self._stem(extent)}{extent.offset:0{_OFFSET_DIGITS}d}"
            self._put(piece, of_chunks([extent.data]), extent)
            # A newer run may have finished the file, and cleared up, in the meantime.
            whole = self._bucket.find(self._key(extent))
            if whole and (whole.writer or "").startswith(f"{self._context.job}-"):
                self._bucket.delete(piece)

    def _finish(self, extent: Extent) -> None:
        pieces = self._pieces(extent) if extent.offset else []
        if not (extent.offset and self._is_whole(extent)):
            try:
                self._join(pieces, extent)
            except JobError:
                if not self._is_whole(extent):  # Or another run has taken the pieces away.
                    raise
        keys = (piece.key for piece in pieces)
        list(side_by_side(self._bucket.delete, keys, _REQUESTS_AT_ONCE))

    def _join(self, pieces: list[Entry], extent: Extent) -> None:
        if self._bytes_in(pieces) != extent.offset:
            raise self._lost()
        with reported(f"the temporary file for {self._name}"), ExitStack() as stack:
            whole = stack.enter_context(tempfile.TemporaryFile())
            whole.writelines(side_by_side(self._read, pieces, _REQUESTS_AT_ONCE))
            whole.write(extent.data)
            if not self._spooler.is_readable:
                spool, whole = whole, stack.enter_context(tempfile.TemporaryFile())
                spool.seek(0)
                self._spooler.convert(spool, whole, extent.state)
            self._put(self._key(extent), of_file(whole), extent)

    def _read(self, piece: Entry) -> bytes:
        if (data := self._bucket.get(piece.key)) is None:
            raise self._lost()
        return data

    def _put(self, key: str, content: Content, extent: Extent) -> None:
        if not put_if_absent(self._bucket, key, content, self._mark(extent)):
            url = self._bucket.url(key)
            raise JobError(f"something else has written {url}, where this job's output goes")

    def _lost(self) -> JobError:
        return JobError(f"{self._name} has lost pieces that this job wrote for it")

    # Names

    def _key(self, extent: Extent) -> str:
        return self._destination.key(extent.part)

    def _stem(self, extent: Extent) -> str:
        """How the keys of a file's pieces begin. Each ends in its offset."""
        prefix = self._destination.prefix
        return f"{prefix}.{self._key(extent).removeprefix(prefix)}.{self._context.job}.partial-"

    def _mark(self, extent: Extent) -> str:
        end = extent.following()
        return f"{self._context.job}-{end.offset}-{crc32(end.tail):08x}"

    def _pieces(self, extent: Extent) -> list[Entry]:
        return sorted(self._bucket.entries(self._stem(extent)))

    @staticmethod
    def _bytes_in(pieces: list[Entry]) -> int:
        """Up to the first gap."""
        size = 0
        for piece in pieces:
            if int(piece.key[-_OFFSET_DIGITS:]) != size:
                break
            size += piece.size
        return size

    # Telling this job's objects from others

    def _inspect(self, saved: list[Extent]) -> None:
        with at_start():
            require_conditional_writes(self._bucket, self._destination.prefix)
            super()._inspect(saved)

    def _holds_more(self) -> bool:
        end = self._end
        if self._is_folder:
            epochs = self._destination.parts().values()
            has_later = any(epoch >= self._first_unfinished for epoch in epochs)
        else:
            has_later = not end.is_last and self._has_whole(end)
        return has_later or (not end.is_last and self._bytes_in(self._pieces(end)) > end.offset)

    def _has_whole(self, extent: Extent) -> bool:
        return self._bucket.find(self._key(extent)) is not None

    def _is_whole(self, extent: Extent) -> bool:
        """Whether the file that ends with this extent is there, and is this job's."""
        found = self._bucket.find(self._key(extent))
        return found is not None and found.writer == self._mark(extent)

    def _check_own(self, extent: Extent) -> None:
        # The pieces first, since an older run may be joining them just now.
        written = self._bytes_in(self._pieces(extent)) if extent.offset else 0
        if found := self._bucket.find(self._key(extent)):
            if found.writer != self._mark(extent):
                raise self._mismatch(f"{found.key} is not the object that it wrote")
        elif written < extent.offset:
            raise self._mismatch(f"{written:,} bytes are left of the {extent.offset:,} it wrote")
