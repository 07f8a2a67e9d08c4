"""The interface of a sink."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pointstamp.batches import as_rows
from pointstamp_spec.vertex import Batch


@dataclass(frozen=True)
class SinkContext:
    """What a sink is told about its output."""

    output: str
    """The output's name."""
    columns: tuple[str, ...] | None = None
    """The names of a tuple's fields, if the output declares them."""
    bounded: bool = False
    """Whether every input of the job is sure to end."""


class Sink(ABC):
    """Takes an output's records, in order of epoch, from one thread of the calling process.

    A sink may block: the job then holds back its sources.
    """

    def open(self, context: SinkContext) -> None:  # noqa: B027
        """Called first, before any worker starts."""

    def encoder(self) -> Callable[[Batch], Any]:
        """A function that the workers apply to each batch, in parallel, to give `write` its
        argument. The batch is a list or Arrow columns. By default, it is made a list."""
        return as_rows

    @abstractmethod
    def write(self, epoch: int, records: Any) -> None:
        """Take some of an epoch's records. Every earlier epoch is complete."""

    def complete(self, epoch: int) -> None:  # noqa: B027
        """Called once for each epoch that had records, after the last of them."""

    def close(self) -> None:  # noqa: B027
        """Called last, when the job has finished, or was stopped after a complete epoch."""

    def abort(self) -> None:  # noqa: B027
        """Called in place of `close` when the job has ended in any other way."""
