"""What the sources for files have in common: they notice a change to what a checkpoint has read."""

import codecs
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from xxhash import xxh3_64_intdigest

from pointstamp.errors import CheckpointError
from pointstamp.io.options import NO_OPTIONS
from pointstamp.io.reading.input_file import InputFile
from pointstamp.io.source import Cutting, Position, Source, SourceContext
from pointstamp.support.wording import counted

_LOGGER = logging.getLogger("pointstamp")

_CHUNK = 1 << 20

Extent = tuple[int, int]
"""How far a reader has got: the index of a file, and an offset in it."""


class FileSource(Source):
    """A bookmark's `extent` says which file the records after it are from."""

    replayable = True
    _cutting = Cutting.BY_SIZE

    def __init__(self, files: Sequence[InputFile]) -> None:
        self.files = files
        """In the order in which they are read. No batch has records of two."""

    def _evidence(self, positions: Sequence[Position], is_closed: bool, earlier: Any) -> Any:
        """For each file, a checksum of the part that was read. It grows from `earlier`.

        A remote file has none, and is known by its `stat` alone.
        """
        extents = [position.bookmark["extent"] for position in positions if position.bookmark]
        last, offset = (len(self.files), 0) if is_closed else max(extents, default=(-1, 0))
        read = list(earlier["read"]) if earlier else []
        for index, file in enumerate(self.files[: last + 1]):
            if file.size is None:
                break
            if index == len(read):
                read.append({"bytes": 0, "chunks": 0})
            elif read[index]["whole"]:
                continue
            start = read[index]["bytes"]
            stop = max(start, offset if index == last else file.size)
            chunks, checksum = 0, None
            if not file.is_remote:
                chunks, checksum = _checksums(file, start, stop, read[index]["chunks"])
            is_whole = index < last or stop >= file.size
            read[index] = {
                "bytes": stop,
                "chunks": chunks,
                "checksum": checksum,
                "whole": is_whole,
                "stat": file.stat,
            }
        evidence = {"read": read, "files": len(self.files) if is_closed else None}
        names = [_name_of(file) for file in self.files]
        return evidence | {"names": names, "options": self._options}

    @property
    def _options(self) -> dict[str, str]:
        """Those that decide what the records hold, as far as they are given."""
        options = self.files[0].options if self.files else NO_OPTIONS
        values = {
            "format": options.format and self.files[0].format.ending,
            "encoding": options.encoding and codecs.lookup(options.encoding).name,
            "separator": options._separator,
            "decimal": options._decimal_mark,
            "dates": options.dates,
            "missing": ",".join(options.missing or ()),
        }
        return {name: value for name, value in values.items() if value}

    @property
    def _layout(self) -> str:
        """The options that decide which lines are records, and of which partition. They cannot
        change on resuming."""
        options = self.files[0].options if self.files else NO_OPTIONS
        start = f" from line {options.header_line}" if options.header_line else ""
        return start + " as one partition" * options.one_partition

    def _whole_schema(self, file: InputFile, context: SourceContext) -> pa.Schema | None:
        """All the columns of a file that can be read ahead, under the names of its late rows."""
        raise NotImplementedError

    def _columns(self, context: SourceContext) -> list[pa.Schema] | None:
        if not all(file.can_look_ahead for file in self.files):
            return None
        schemas = (self._whole_schema(file, context) for file in self.files)
        return [schema for schema in schemas if schema is not None]

    def _local_files(self) -> list[tuple[Path, int]]:
        return [(file.path, file.size) for file in self.files if file.path and file.size]

    def _verify_options(self, earlier: Mapping[str, str]) -> None:
        """One may be added, since that is how a job that has stopped at a doubt goes on."""
        for name, value in earlier.items():
            if self._options.get(name) != value:
                raise _changed(f"it was read with the option {name}={value!r}")

    def _verify(self, evidence: Any) -> None:
        self._leave_out_newcomers(evidence.get("names", ()))
        if any(read["bytes"] for read in evidence["read"]) or not self.bounded:
            self._verify_options(evidence.get("options", {}))
        files = self.files
        if len(files) < len(evidence["read"]) or evidence["files"] not in (None, len(files)):
            raise _changed("it has other files")
        for file, read in zip(files, evidence["read"], strict=False):
            length = read["bytes"]
            if file.size is None:
                raise _changed(f"{file.name} is no longer a regular file")
            if file.current_stat() == read["stat"]:
                continue
            if read["checksum"] is None:
                if length or (read["whole"] and file.size):
                    raise _changed(f"{file.name} has been replaced")
                continue
            if file.size < length or (read["whole"] and file.size != length):
                raise _changed(f"{file.name} has {file.size:,} bytes, and {length:,} were read")
            if _checksums(file, 0, length, 0)[1] != read["checksum"]:
                raise _changed(f"the first {length:,} bytes of {file.name} are not those read")

    def _leave_out_newcomers(self, names: Sequence[int]) -> None:
        """A job keeps to the files that it began with. Some readers may have ended already."""
        began_with = set(names)
        known = [file for file in self.files if _name_of(file) in began_with]
        if 0 < len(known) == len(names) < len(self.files):
            first = next(file for file in self.files if _name_of(file) not in began_with)
            _LOGGER.warning(
                "files that are newer than the job, such as %s, are not read", first.name
            )
            self.files = known
        elif names and len(names) != len(self.files):
            raise _changed(f"it has {counted(len(self.files), 'file')}, and had {len(names)}")


def _name_of(file: InputFile) -> int:
    """A hash, since every manifest has one for each file."""
    return xxh3_64_intdigest(os.fsencode(file.name))


def _checksums(file: InputFile, start: int, stop: int, chunks: int) -> tuple[int, int]:
    """Each chunk's hash seeds the next. Returns that of the last whole chunk, and that of the rest.

    `chunks` is the first of these for the bytes before `start`. CRC-32 would cost a fast job 5%.
    """
    rest = stop - stop % _CHUNK
    for offset in range(start - start % _CHUNK, rest, _CHUNK):
        chunks = xxh3_64_intdigest(file.read_at(offset, _CHUNK), chunks)
    return chunks, xxh3_64_intdigest(file.read_at(rest, stop - rest), chunks)


def _changed(how: str) -> CheckpointError:
    return CheckpointError(f"has changed since the checkpoint: {how}")
