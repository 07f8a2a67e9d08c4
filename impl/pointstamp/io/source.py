"""The interface of a source."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pyarrow as pa

from pointstamp.io.intake.declaration import Intake
from pointstamp.io.marks import Mark, PartitionName
from pointstamp_spec.vertex import Batch


@dataclass(frozen=True)
class Advance:
    """Yielded by a source to end the current epoch. Later batches belong to `epoch`."""

    epoch: int | None = None
    """By default, the next one."""


@dataclass(frozen=True)
class Bookmark:
    """Yielded by a source, between batches, to say how it could go on from here after a crash."""

    value: Any
    """Anything picklable. A resumed reader finds it in ``context.bookmark``.

    If the source is not replayable, each is pickled as it is yielded, so keep it small.
    """


Item: TypeAlias = Batch | Advance | Bookmark | Mark


class Cutting(Enum):
    """How a source divides its records into epochs, if the input has event time."""

    LISTED = auto()
    BY_SIZE = auto()
    """Record n is in epoch n // size, or later. Its offset is n, whichever reader has it."""
    AS_FETCHED = auto()
    UNKNOWN = auto()


class Position(NamedTuple):
    """How far one reader had got at a checkpoint."""

    bookmark: Any = None
    """The value of its last bookmark, or None if it had yielded none."""
    epoch: int = 0
    """Its epoch at that bookmark."""
    records: int = 0
    """How many of the records after that bookmark the job has taken."""


def _alone(value: Any) -> list[Any]:
    return [value]


@dataclass(frozen=True)
class SourceContext:
    """What one reader of a source is told."""

    input: str
    """The input's name."""
    schema: pa.Schema | None = None
    """The columns that the input declares. If it does, yield tuples, or Arrow batches."""
    prefers_arrow: bool = False
    """Whether everything that reads the input wants columns. If not, and there is no `schema`,
    yield lists."""
    epoch_size: int | None = None
    """How many records the run wants in each epoch, if it said."""
    reader: int = 0
    readers: int = 1
    """How many readers share the source: one on each worker if it is parallel, and else one."""
    all_gather: Callable[[Any], list[Any]] = _alone
    """Give every reader a value and wait for theirs. All readers must call it equally often."""
    bookmark: Any = None
    """In a resumed job, the bookmark from which to go on. With None, start at the beginning."""
    _intake: Intake | None = None

    @property
    def event_time(self) -> bool:
        """Whether the input has event time. Only then may the source yield marks."""
        return self._intake is not None


class Source(ABC):
    """Feeds an input. `read` runs in a thread of its own, so it may block."""

    parallel: bool = False
    """If true, the source is copied to every worker, and each copy reads its own share.
    Otherwise it is read in the calling process, and its records are dealt to the workers."""

    bounded: bool = False
    """Whether it is sure to end, as a file is and a socket is not."""

    replayable: bool | None = None
    """Checkpoints need to know. If true, `read` yields the same records again from any bookmark,
    and the job skips those that it has. If false, it yields only new ones, which are logged."""

    @abstractmethod
    def read(self, context: SourceContext) -> Iterator[Item]:
        """Yield batches, with `Advance` between epochs. The input closes when this returns.

        The generator is resumed only while the job has room for more.
        """

    def resume(self, positions: Sequence[Position], readers: int) -> Sequence[Position]:
        """Where each reader of a parallel source begins, given where the earlier ones had got.

        Override this to let the job resume on another number of workers.
        """
        if len(positions) != readers:
            raise NotImplementedError
        return positions

    _cutting = Cutting.UNKNOWN

    def _columns(self, context: SourceContext) -> list[pa.Schema] | None:
        """The columns of each of its files, if they can be known before any is read."""
        return None

    def _local_files(self) -> list[tuple[Path, int]]:
        """The path and the size of each file that it reads from this machine's folders."""
        return []

    def _has_backlog(self, partition: PartitionName) -> bool:
        """Whether a partition may have records to fetch, and so is not idle. Any thread asks."""
        return False

    # The built-in sources also notice when their data has changed.

    @property
    def _kind(self) -> str:
        return "a Source"

    def _as_kind(self, kind: str | None) -> "Source":
        """A source of the same records that has this `_kind`, if there is one."""
        return self

    @property
    def _volatile(self) -> bool:
        """Whether what it has read would be lost with the calling process."""
        return not self.replayable

    def _evidence(self, positions: Sequence[Position], is_closed: bool, earlier: Any) -> Any:
        """A JSON value that a checkpoint keeps, and later gives to `_verify`."""
        return None

    def _verify(self, evidence: Any) -> None:  # noqa: B027
        """Raise `CheckpointError` if what was read has changed."""
