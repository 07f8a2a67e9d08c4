"""The interface of a sink."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pointstamp.batches import as_rows
from pointstamp.errors import CheckpointError
from pointstamp.io.writing.late_columns import LateColumns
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
    job: str | None = None
    """If the job has checkpoints, an identity that stays the same however often it is resumed."""
    exactly_once: bool = False
    """Whether each transaction is saved in a checkpoint before it is committed."""
    saved: Any = None
    """The transaction in the checkpoint from which the job resumes. A new job has None."""
    _late_columns: Callable[[], LateColumns] | None = None
    """For an output of late rows as they were read. It may have to look through the input."""


def redirected(context: SinkContext) -> CheckpointError:
    return CheckpointError(
        f"output {context.output!r} went somewhere else when the checkpoint was taken. Bind it "
        "as it was then, or start afresh in another folder"
    )


class Sink(ABC):
    """Takes an output's records, in order of epoch, from one thread of the calling process.

    A sink may block: the job then holds back its sources. With checkpoints it is given only
    committed records, but a crash of the calling process may repeat the last checkpoint's. At least
    once, a restart goes back to the last checkpoint's epoch, and gives it those from there again.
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

    def _vet(self, context: SinkContext) -> None:  # noqa: B027
        """Refuse what `open` would, as far as that can be done without disturbing an older run."""

    _is_urgent = False
    """Whether its complete epochs are committed without waiting for the next checkpoint's time."""

    @property
    def _begins_afresh(self) -> bool:
        """Whether, now that it is open, the next run would replace what this one writes."""
        return False

    def _publishes_at_once(self, at_least_once: bool) -> bool:
        """Whether, in a job with checkpoints, it is given records that are not yet committed."""
        return at_least_once


class TransactionalSink(Sink):
    """A sink that publishes in two phases, and so exactly once, whatever crashes.

    `write` and `complete` only collect. At each checkpoint, `prepare` wraps up what they have
    collected, the checkpoint saves that, and only then does `commit` show it to the world.
    Without checkpoints, or at least once, both are called at once after every batch and epoch.
    """

    @abstractmethod
    def prepare(self, is_last: bool) -> Any:
        """Return a transaction: a picklable value, other than None, with all that `commit` needs.

        It may be empty, and must show nothing yet. `is_last` says that the output is whole.
        """

    @abstractmethod
    def commit(self, transaction: Any) -> None:
        """Publish a transaction durably, unless that has been done already.

        If the context says `exactly_once`, a resumed job first commits the `saved` transaction
        again. A process that was given up for dead may also repeat an earlier one, at any time.
        """

    def _remainder(self, transaction: Any) -> Any:
        """A published transaction, without whatever it would do harm to commit again.

        If that is another value, the checkpoint notes that the transaction has been published.
        """
        return transaction
