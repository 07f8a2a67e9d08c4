"""The steps that a worker can take. A schedule is a list of them."""

from dataclasses import dataclass

from pointstamp_spec.time import Time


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


Action = Start | Feed | Receive | Notify | Flush | Learn
