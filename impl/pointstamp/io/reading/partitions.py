"""The marks by which each file of a source is a partition, if the input has event time.

A file's partition is its index, and a record's offset is its number among those of all the files.
With the option `one_partition`, all are partition 0, which ends with the input.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import pyarrow as pa

from pointstamp.errors import InputError
from pointstamp.io.intake.declaration import FARTHEST
from pointstamp.io.marks import Ended, FromPartition, Mark, Partitions, Timestamp, Watermark
from pointstamp.io.reading.input_file import InputFile
from pointstamp.io.source import SourceContext

FirstRows = Callable[[InputFile, SourceContext], pa.RecordBatch | None]
"""Gives some rows that begin with a file's first record, or None if it has none."""


class FilePartitions:
    def __init__(self, context: SourceContext, file: InputFile) -> None:
        """All the files have the options of this one."""
        intake = context._intake
        self._context = context
        self._is_one = file.options.one_partition
        self._gives_offsets = intake is not None
        self._is_by_file = intake is not None and intake.partition is None and not self._is_one

    def declared(self, files: Iterable[int]) -> list[Mark]:
        return [Partitions(list(files))] if self._is_by_file else []

    def foreseen(self, files: Sequence[InputFile], first_rows: FirstRows) -> Iterator[list[Mark]]:
        """The watermark that each file will have after its first record, given beforehand.

        That makes no record late, and lets windows close before the later files are begun.
        """
        intake = self._context._intake
        if not self._is_by_file or len(files) < 2:
            return
        if not intake or not intake.columns or not intake.time or intake.delay is None:
            return
        if not isinstance(intake.columns[intake.time], pa.DataType):
            return
        marks: list[Mark] = []
        for index, file in enumerate(files):
            # A reader will meet a fault in its turn. Until then, the watermark waits for the file.
            with suppress(InputError, ValueError, OverflowError):
                rows = first_rows(file, self._context) if file.can_look_ahead else None
                first = rows[intake.time][0].as_py() if rows else None
                if (watermark := _earlier(first, intake.delay)) is not None:
                    marks.append(Watermark(watermark, index))
        yield marks

    def entered(self, file: int, record: int) -> list[Mark]:
        return [FromPartition(0 if self._is_one else file, record)] if self._gives_offsets else []

    def ended(self, file: int, record: int) -> list[Mark]:
        """For the epoch of the record after the file's last, whichever reader has that."""
        return [FromPartition(file, record), Ended(file)] if self._is_by_file else []


def _earlier(timestamp: Any, delay: int) -> Timestamp | None:
    if type(timestamp) is date:
        timestamp = datetime.combine(timestamp, time())
    if isinstance(timestamp, datetime):
        # With a zone's own clock, a day may have 23 hours.
        in_utc = timestamp.replace(tzinfo=timestamp.tzinfo or UTC).astimezone(UTC)
        return in_utc - timedelta(microseconds=delay)
    is_usable = type(timestamp) is int and abs(timestamp - delay) < FARTHEST
    return timestamp - delay if is_usable else None
