"""The moves of which a schedule is made.

In lock step, a move is one of the specification's actions. Under the production policy the
scheduler picks the actions, and the moves are what the world around it can do. Under
checkpoints there are also *disturbances*, which no run needs and any run may have at any step.
A drill has only those, and each is a whole *operation*.
"""

from dataclasses import dataclass
from typing import ClassVar

from pointstamp_spec.actions import SUPERVISOR, Action, Crash


@dataclass(frozen=True, slots=True)
class Turn:
    """The scheduler runs, and its time is up after `steps` actions."""

    worker: int
    steps: int

    def __str__(self) -> str:
        return f"worker {self.worker} takes a turn of up to {self.steps}"


@dataclass(frozen=True, slots=True)
class Read:
    """A worker that accepts input gets the next batch of a source."""

    worker: int
    input: str

    def __str__(self) -> str:
        return f"worker {self.worker} reads from {self.input}"


@dataclass(frozen=True, slots=True)
class Arrive:
    """The network hands over the oldest envelope that `sender` has sent to this worker."""

    worker: int
    sender: int

    def __str__(self) -> str:
        return f"an envelope from worker {self.sender} reaches worker {self.worker}"


@dataclass(frozen=True, slots=True)
class Drain:
    """The supervisor takes the oldest batch, or part of a snapshot, that this worker has sent."""

    worker: int

    def __str__(self) -> str:
        return f"the supervisor takes a frame from worker {self.worker}"


@dataclass(frozen=True, slots=True)
class Ask:
    """The supervisor asks the workers to pause, unless a checkpoint is under way."""

    worker: ClassVar[int] = SUPERVISOR

    def __str__(self) -> str:
        return "the supervisor asks for a checkpoint"


DISK_FAULTS = ("kill", "power", "full")
_FAULT_WORDING = {"kill": "every process dies", "power": "the power fails", "full": "it is full"}


@dataclass(frozen=True, slots=True)
class DiskFault:
    """Arms the disk. The step in which the fault strikes ends in a crash of everything."""

    worker: ClassVar[int] = SUPERVISOR
    kind: str
    after: int
    seed: int
    """Decides where a write tears, and what a power loss leaves."""

    def __post_init__(self) -> None:
        if self.kind not in DISK_FAULTS:
            raise ValueError(f"'kind' cannot be {self.kind!r}")

    def __str__(self) -> str:
        return f"after {self.after} more operations on the disk, {_FAULT_WORDING[self.kind]}"


@dataclass(frozen=True, slots=True)
class Operation:
    """One step of a drill."""

    worker: ClassVar[int] = SUPERVISOR
    name: str
    seed: int
    """Decides its details."""

    def __str__(self) -> str:
        return self.name.replace("_", " ")


PolicyMove = Turn | Read | Arrive | Drain
Disturbance = Ask | Crash | DiskFault | Operation
Move = Action | PolicyMove | Ask | DiskFault | Operation
