"""The interface of a source."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from pointstamp_spec.vertex import Batch


@dataclass(frozen=True)
class Advance:
    """Yielded by a source to end the current epoch. Later batches belong to `epoch`."""

    epoch: int | None = None
    """By default, the next one."""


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


class Source(ABC):
    """Feeds an input. `read` runs in a thread of its own, so it may block."""

    parallel: bool = False
    """If true, the source is copied to every worker, and each copy reads its own share.
    Otherwise it is read in the calling process, and its records are dealt to the workers."""

    bounded: bool = False
    """Whether it is sure to end, as a file is and a socket is not."""

    @abstractmethod
    def read(self, context: SourceContext) -> Iterator[Batch | Advance]:
        """Yield batches, with `Advance` between epochs. The input closes when this returns.

        The generator is resumed only while the job has room for more.
        """
