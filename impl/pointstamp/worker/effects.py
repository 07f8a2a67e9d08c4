"""What a worker asks the world to carry: to other workers, the outputs and the checkpoints."""

from typing import NamedTuple

from pointstamp.io.disk import Bytes
from pointstamp.progress.accumulator import Shares
from pointstamp.progress.stamps import Changes, Stamp
from pointstamp.recovery.manifest import WorkerPart
from pointstamp_spec.vertex import Batch


class Data(NamedTuple):
    """A message for one other worker. `stamp` is its time on arrival."""

    sender: int
    receiver: int
    edge: str
    stamp: Stamp
    batch: Batch


class Progress(NamedTuple):
    """An announcement of count changes, for every other worker.

    With `shares`, it is the sum of several, from the node that `sender` leads.
    """

    sender: int
    changes: Changes
    shares: Shares = ()


class Holding(NamedTuple):
    """Tells a node's leader which capabilities a worker begins with."""

    sender: int
    capabilities: Changes


class Pressure(NamedTuple):
    """Tells every other worker that this one is now over its budget, or no longer is."""

    sender: int
    congested: bool


class Marker(NamedTuple):
    """Tells every other worker that this one has paused. What follows it is after the cut."""

    sender: int


class Emit(NamedTuple):
    """Records that have reached an output."""

    output: str
    epoch: int
    batch: Batch


class Complete(NamedTuple):
    """This worker will emit nothing more before `epoch`; or, with None, nothing at all."""

    output: str
    epoch: int | None


class Write(NamedTuple):
    """An object for the checkpoint store."""

    name: str
    chunks: list[Bytes]


class Saved(NamedTuple):
    """A snapshot has been taken. It is whole once every earlier `Write` has been carried out."""

    worker: int
    part: WorkerPart
    counts: Changes
    """Its messages and capabilities."""
    fed: dict[str, int]
    """How many records of each input it has fed in this run."""
    is_idle: bool
    """Whether it has neither messages nor notifications."""
    marks: dict[str, int]
    """How many of those `fed` were marks."""

    def records(self, name: str) -> int:
        return self.fed[name] - self.marks[name]


Envelope = Data | Progress | Pressure | Marker
Effect = Envelope | Emit | Complete | Write | Saved
