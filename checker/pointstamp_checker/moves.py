"""The moves of which a schedule is made.

In lock step, a move is one of the specification's actions. Under the production policy the
scheduler picks the actions, and the moves are what the world around it can do.
"""

from dataclasses import dataclass

from pointstamp_spec.actions import Action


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
    """The sink takes the oldest batch that this worker has published."""

    worker: int

    def __str__(self) -> str:
        return f"the sink takes a batch from worker {self.worker}"


PolicyMove = Turn | Read | Arrive | Drain
Move = Action | PolicyMove
