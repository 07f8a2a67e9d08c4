"""The marks by which each file of a source is a partition, if the input has event time.

A file's partition is its index, and a record's offset is its number among those of all the files.
"""

from collections.abc import Iterable

from pointstamp.io.marks import Ended, FromPartition, Mark, Partitions
from pointstamp.io.source import SourceContext


class FilePartitions:
    def __init__(self, context: SourceContext) -> None:
        intake = context._intake
        self._gives_offsets = intake is not None
        self._gives_partitions = intake is not None and intake.partition is None

    def declared(self, files: Iterable[int]) -> list[Mark]:
        return [Partitions(list(files))] if self._gives_partitions else []

    def entered(self, file: int, record: int) -> list[Mark]:
        return [FromPartition(file, record)] if self._gives_offsets else []

    def ended(self, file: int, record: int) -> list[Mark]:
        """For the epoch of the record after the file's last, whichever reader has that."""
        return [FromPartition(file, record), Ended(file)] if self._gives_partitions else []
