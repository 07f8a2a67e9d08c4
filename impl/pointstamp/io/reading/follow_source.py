"""Follows files as they grow, are truncated and are rotated."""

import logging
import stat
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pointstamp.errors import InputError
from pointstamp.io.reading.bad_rows import Runs, batch_of, count, dead_letter
from pointstamp.io.reading.decoding import readable
from pointstamp.io.reading.epochs import Epochs
from pointstamp.io.reading.input_file import InputFile
from pointstamp.io.reading.parsers import block_size
from pointstamp.io.reading.partitions import FilePartitions
from pointstamp.io.reading.records import Records
from pointstamp.io.reading.tails import Tail
from pointstamp.io.reading.text_source import TextSource, parser_of
from pointstamp.io.source import Bookmark, Item, Position, SourceContext
from pointstamp.support.wording import shown

_LOGGER = logging.getLogger("pointstamp")

POLL_SECONDS = 0.05
GRACE_SECONDS = 5.0
"""How long a file that was renamed or deleted, with none in its place, may still grow."""

_TORN = "the file was truncated before this line had ended"

_Items = Iterator[Item]


class FollowSource(TextSource):
    """A bookmark holds the bytes of the records that follow it, so they are the same on resuming,
    whatever has become of the files."""

    def __init__(self, pattern: InputFile, names: Callable[[], Sequence[str]]) -> None:
        """`names` lists the files that are there now. Each is like `pattern` but for its name."""
        super().__init__([pattern])
        self._names = names

    @property
    def _kind(self) -> str:
        return f"{self.files[0].format.ending} that is followed{self._layout}"

    def _evidence(self, positions: Sequence[Position], is_closed: bool, earlier: Any) -> Any:
        return {"options": self._options} if positions[0].bookmark else None

    def _verify(self, evidence: Any) -> None:
        self._verify_options(evidence["options"])

    def read(self, context: SourceContext) -> _Items:
        follower = _Follower(self.files[0], self._names, context)
        try:
            if context.bookmark:
                yield from follower.resume(context.bookmark)
            elif not follower.present():
                _LOGGER.warning("waiting for %s, which is not there yet", self.files[0].name)
            while True:
                has_news = False
                for item in follower.poll():
                    has_news = True
                    yield item
                if not has_news:
                    time.sleep(POLL_SECONDS)
                    yield []  # This is where a job that has ended lets go of its source.
        except OSError as error:
            name = error.filename or self.files[0].name
            raise InputError(f"cannot follow {name}: {error.strerror}") from None
        finally:
            for tail in follower.tails:
                tail.close()


class _Follower:
    def __init__(
        self, pattern: InputFile, names: Callable[[], Sequence[str]], context: SourceContext
    ) -> None:
        self.tails: list[Tail] = []
        """In the order in which they were found."""
        self._pattern = pattern
        self._names = names
        self._context = context
        self._epochs = Epochs(context.epoch_size)
        self._records_before = 0
        self._partitions = FilePartitions(context, pattern)
        self._files_found = 0
        self._has_newcomers = True

    def resume(self, bookmark: dict[str, Any]) -> _Items:
        self._records_before = bookmark["records_before"]
        self._files_found = bookmark.get("files_found", 0)
        for state in bookmark["tails"]:
            self.tails.append(self._new_tail(state["name"]))
            self.tails[-1].restore(state)
        yield from self._deliver(self.tails[bookmark["current"]], bookmark["is_torn"])
        for tail in list(self.tails):
            if not self._find_again(tail):
                yield from self._abandon(tail, "was truncated or removed while the job was down")

    def poll(self) -> _Items:
        present = self.present()
        for tail in list(self.tails):
            yield from self._catch_up(tail, present)
        # All are taken up before any is read, so that the watermark waits for each.
        for tail in self._take_up(present):
            yield from self._drain(tail)

    def _take_up(self, present: dict[int, str]) -> list[Tail]:
        known, before = {tail.inode for tail in self.tails}, len(self.tails)
        for inode, name in present.items():
            if inode not in known:
                tail = self._new_tail(name)
                # If it was rotated just now, the next poll will sort that out.
                if tail.move_to(self._path_of(name)) and tail.inode == inode:
                    tail.partition = self._files_found
                    self._files_found += 1
                    self._has_newcomers = True
                    self.tails.append(tail)
                else:
                    tail.close()
        return self.tails[before:]

    def _catch_up(self, tail: Tail, present: dict[int, str]) -> _Items:
        # A successor is looked for first: once its writer has begun, the old file is complete.
        is_over = tail.inode not in present and self._is_over(tail, present)
        yield from self._drain(tail)
        if not tail.is_intact:
            yield from self._abandon(tail, "was truncated")
        elif is_over and not self._goes_on_in_copy(tail):
            tail.is_ending = True
            tail.records.add(b"", is_last=True)
            yield from self._deliver(tail)

    def _drain(self, tail: Tail) -> _Items:
        """Read as far as the file reaches now. A busy one must not keep the others waiting."""
        size, chunk = tail.status.st_size, block_size(self._pattern.format, self._context)
        while tail.offset < size and tail.read(chunk):
            yield from self._deliver(tail)

    def _is_over(self, tail: Tail, present: dict[int, str]) -> bool:
        """For a file that has lost its name."""
        with suppress(FileNotFoundError):
            successor = self._path_of(tail.records.file.name).stat()
            return successor.st_size > 0 and successor.st_ino in present
        tail.quiet_since = tail.quiet_since or time.monotonic()
        return time.monotonic() - tail.quiet_since > GRACE_SECONDS

    def _goes_on_in_copy(self, tail: Tail) -> bool:
        """An editor, or rsync, replaces a file by a longer one."""
        return not tail.status.st_nlink and tail.move_to(self._path_of(tail.records.file.name))

    def _find_again(self, tail: Tail) -> bool:
        path = self._path_of(tail.records.file.name)
        candidates = [path.resolve(), *map(self._path_of, self._names())]
        with suppress(FileNotFoundError):
            candidates += path.resolve().parent.iterdir()
        for candidate in candidates:
            with suppress(OSError):
                status = candidate.stat()
                is_same = status.st_ino == tail.inode and stat.S_ISREG(status.st_mode)
                if is_same and tail.move_to(candidate):
                    return True
        return tail.move_to(path)

    def _abandon(self, tail: Tail, fate: str) -> _Items:
        records = tail.records
        torn = f", such as the end of {shown(readable(records.pending))}" if records.pending else ""
        _LOGGER.warning(
            "%s %s. Anything that it had after byte %d is lost%s",
            *(records.file.name, fate, tail.offset, torn),
        )
        tail.is_ending = True
        yield from self._deliver(tail, is_torn=True)

    def _deliver(self, tail: Tail, is_torn: bool = False) -> _Items:
        bookmark = {
            "tails": [each.state for each in self.tails],
            "current": self.tails.index(tail),
            "is_torn": is_torn,
            "records_before": self._records_before,
            "files_found": self._files_found,
        }
        runs = _torn_line(tail.records) if is_torn else tail.records.take(tail.is_ending)
        yield Bookmark(bookmark)
        if self._has_newcomers:
            self._has_newcomers = False
            yield from self._partitions.declared(each.partition for each in self.tails)
        yield from self._partitions.entered(tail.partition, self._records_before)
        yield from self._epochs.cut_runs(runs, self._records_before)
        self._records_before += count(runs)
        if tail.is_ending:
            yield from self._partitions.ended(tail.partition, self._records_before)
            tail.close()
            self.tails.remove(tail)

    def present(self) -> dict[int, str]:
        """The names of the files that are followed, by inode."""
        present: dict[int, str] = {}
        for name in self._names():
            with suppress(FileNotFoundError):
                present.setdefault(self._path_of(name).stat().st_ino, name)
        return present

    def _new_tail(self, name: str) -> Tail:
        file = replace(self._pattern, name=name, path=self._path_of(name))
        return Tail(Records(file, parser_of(file, self._context)))

    def _path_of(self, name: str) -> Path:
        """The pattern's path is the folder in which the job began."""
        assert self._pattern.path
        return self._pattern.path / name


def _torn_line(records: Records) -> Runs:
    if not records.pending or not records.file.sets_aside:
        return []
    return [batch_of([dead_letter(records.file.name, records.line, bytes(records.pending), _TORN)])]
