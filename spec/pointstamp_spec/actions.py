"""The steps that a worker or the supervisor can take. A schedule is a list of them."""

from dataclasses import dataclass
from typing import ClassVar

from pointstamp_spec.time import Time

SUPERVISOR = -1
"""Stands in place of a worker's index, for the process that commits and publishes."""


@dataclass(frozen=True, slots=True)
class Start:
    """Run a vertex's `on_start`. Every run begins with these, so no schedule lists them."""

    worker: int
    stage: str

    def __str__(self) -> str:
        return f"worker {self.worker} starts {self.stage}"


@dataclass(frozen=True, slots=True)
class Feed:
    """Take the next feeding of an input stage."""

    worker: int
    stage: str

    def __str__(self) -> str:
        return f"worker {self.worker} feeds {self.stage}"


@dataclass(frozen=True, slots=True)
class Receive:
    """Deliver the oldest message that `sender` has sent to this worker along an edge."""

    worker: int
    edge: str
    sender: int

    def __str__(self) -> str:
        return f"worker {self.worker} receives from worker {self.sender} on {self.edge}"


@dataclass(frozen=True, slots=True)
class Notify:
    """Deliver a notification that a vertex asked for."""

    worker: int
    stage: str
    time: Time

    def __str__(self) -> str:
        return f"worker {self.worker} notifies {self.stage} at {self.time}"


@dataclass(frozen=True, slots=True)
class Flush:
    """Announce this worker's changes to the pointstamp counts."""

    worker: int

    def __str__(self) -> str:
        return f"worker {self.worker} flushes its progress"


@dataclass(frozen=True, slots=True)
class Learn:
    """Apply the oldest announcement from `sender` that this worker has not yet applied."""

    worker: int
    sender: int

    def __str__(self) -> str:
        return f"worker {self.worker} learns progress from worker {self.sender}"


@dataclass(frozen=True, slots=True)
class Pause:
    """Stop running callbacks, and send every other worker a marker."""

    worker: int

    def __str__(self) -> str:
        return f"worker {self.worker} pauses for a checkpoint"


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Save this worker's image, and go on."""

    worker: int

    def __str__(self) -> str:
        return f"worker {self.worker} saves its snapshot"


@dataclass(frozen=True, slots=True)
class Commit:
    """Make all the workers' images durable at once."""

    worker: ClassVar[int] = SUPERVISOR

    def __str__(self) -> str:
        return "the supervisor commits the checkpoint"


@dataclass(frozen=True, slots=True)
class Publish:
    """Show the world the output that has been committed."""

    worker: ClassVar[int] = SUPERVISOR

    def __str__(self) -> str:
        return "the supervisor publishes"


@dataclass(frozen=True, slots=True)
class Crash:
    """A worker, or the `SUPERVISOR`, dies."""

    worker: int

    def __str__(self) -> str:
        victim = "the supervisor" if self.worker == SUPERVISOR else f"worker {self.worker}"
        return f"{victim} crashes"


@dataclass(frozen=True, slots=True)
class Recover:
    """Rebuild a worker from the last checkpoint."""

    worker: int

    def __str__(self) -> str:
        return f"worker {self.worker} recovers"


ProgressAction = Start | Feed | Receive | Notify | Flush | Learn
RecoveryAction = Pause | Snapshot | Commit | Publish | Crash | Recover
Action = ProgressAction | RecoveryAction
