"""A producer's spool: the files in which its stragglers wait for the consumers.

A *segment* is a series of frames that one run appends to. Its name has that run, and the id of the
production before its first. So a segment is of no use to whoever has got as far as the next one.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pointstamp.errors import InputError
from pointstamp.io.disk import LOCAL_DISK, Disk
from pointstamp.streams import wire
from pointstamp.streams.messages import Production
from pointstamp.streams.sender import Spooled

SEGMENT_BYTES = 4 << 20

_NAME = re.compile(r"segment-([0-9]{8,20})-([0-9]{20})")


class Segment(NamedTuple):
    run: int
    previous: int

    @property
    def name(self) -> str:
        return f"segment-{self.run:08d}-{self.previous:020d}"


class _Write(NamedTuple):
    segment: Segment
    offset: int
    frames: list[bytes]
    last: int


class Spool:
    """For reading and collecting, by any process."""

    def __init__(self, folder: Path, disk: Disk = LOCAL_DISK) -> None:
        self.folder = folder
        self.disk = disk
        self._place = Segment(0, 0), 0, 0
        """A segment, how much of it has been read, and the last id in that."""

    def segments(self) -> list[Segment]:
        matches = filter(None, map(_NAME.fullmatch, self.disk.names(self.folder)))
        return sorted(Segment(int(match[1]), int(match[2])) for match in matches)

    def size(self, segment: Segment) -> int:
        return self.disk.size(self.folder / segment.name) or 0

    def read(self, segment: Segment, offset: int = 0) -> tuple[list[Production], int]:
        """The whole productions from an offset on, and where they end."""
        try:
            productions, length = wire.productions_in(
                self.disk.read(self.folder / segment.name, offset)
            )
        except FileNotFoundError:
            return [], offset
        except wire.FrameError as error:
            raise InputError(f"{self.folder / segment.name} is damaged: {error}") from None
        return productions, offset + length

    def after(self, last: int) -> list[Production]:
        """Some of the next productions after an id: as many as one segment has."""
        segments = self.segments()
        for segment in segments[_passed(segments, last) :]:
            known, offset, highest = self._place
            start = offset if segment == known and highest <= last else 0
            productions, end = self.read(segment, start)
            if productions:
                self._place = segment, end, productions[-1].id
            if later := [each for each in productions if each.id > last]:
                return later
        return []

    def has_passed_over(self, last: int) -> bool:
        """Whether no segment is left that could have the next production after an id."""
        return all(segment.previous > last for segment in self.segments())

    def __iter__(self) -> Iterator[Production]:
        last = 0
        while productions := self.after(last):
            yield from productions
            last = productions[-1].id

    def delete(self, segments: Sequence[Segment]) -> None:
        for segment in segments:
            self.disk.remove(self.folder / segment.name)

    def collect_ended(self, run: int, last: int, gone: int) -> None:
        """Tidy up after a producer that ended, at a run and an id."""
        segments = [each for each in self.segments() if each.run < run]
        self.delete(segments if gone >= last else segments[: _passed(segments, gone)])


class SpoolWriter(Spool):
    """One run's hold on its spool. It must have made its claim."""

    def __init__(self, folder: Path, run: int, disk: Disk = LOCAL_DISK) -> None:
        super().__init__(folder, disk)
        self._run = run
        self._sizes = {each: self.size(each) for each in self.segments() if each.run < run}
        self._last = 0
        self._open: Segment | None = None
        self._unfinished: _Write | None = None
        """If Ctrl-C breaks a write, the very same one is made again before anything else."""

    @property
    def total_size(self) -> int:
        return sum(self._sizes.values())

    def recover(self) -> Spooled | None:
        for segment in reversed(self._sizes):
            if productions := self.read(segment)[0]:
                # The run that wrote it may have died before it could sync.
                with suppress(FileNotFoundError):
                    self.disk.sync(self.folder / segment.name)
                self.disk.sync(self.folder)
                self._last = productions[-1].id
                return Spooled(next(iter(self._sizes)).previous, self._last, productions[-1].total)
        return None

    def append(self, productions: Sequence[Production]) -> None:
        """They are durable when this returns. Those that it has had before are passed over."""
        self._finish_write()
        frames: list[bytes] = []
        size, segment, last = 0, self._open, self._last
        for production in [each for each in productions if each.id > self._last]:
            is_full = segment is None or self._sizes.get(segment, 0) + size >= SEGMENT_BYTES
            if is_full or production.previous != last:
                self._write(segment, frames, last)
                segment, frames, size = Segment(self._run, production.previous), [], 0
            frames.append(wire.encode(production))
            size += len(frames[-1])
            last = production.id
        self._write(segment, frames, last)

    def collect(self, gone: int, keeps_end: bool = True) -> None:
        """The end of the spool tells a later run how far this one had got."""
        self._finish_write()
        segments = list(self._sizes)
        is_over = gone > self._last or (gone == self._last and not keeps_end)
        garbage = segments if is_over else segments[: _passed(segments, gone)]
        self.delete(garbage)
        for segment in garbage:
            del self._sizes[segment]
        if is_over:
            self._open = None

    def _write(self, segment: Segment | None, frames: list[bytes], last: int) -> None:
        if segment is not None and frames:
            self._unfinished = _Write(segment, self._sizes.get(segment, 0), frames, last)
            self._finish_write()

    def _finish_write(self) -> None:
        if self._unfinished is None:
            return
        segment, offset, frames, last = self._unfinished
        path = self.folder / segment.name
        self.disk.write(path, offset, frames)
        self.disk.sync(path)
        if not offset:
            self.disk.sync(self.folder)
        self._sizes[segment] = offset + sum(map(len, frames))
        self._open, self._last, self._unfinished = segment, last, None


def _passed(segments: Sequence[Segment], last: int) -> int:
    """How many of the segments are surely of no use to whoever has got as far as an id."""
    return max((n for n, each in enumerate(segments) if each.previous <= last), default=0)
