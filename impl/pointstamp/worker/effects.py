"""What a worker asks the world to carry: to other workers, and to the outputs."""

from typing import NamedTuple

from pointstamp.progress.stamps import Changes, Stamp
from pointstamp_spec.vertex import Batch


class Data(NamedTuple):
    """A message for one other worker. `stamp` is its time on arrival."""

    sender: int
    receiver: int
    edge: str
    stamp: Stamp
    batch: Batch


class Progress(NamedTuple):
    """An announcement of count changes, for every other worker."""

    sender: int
    changes: Changes


class Pressure(NamedTuple):
    """Tells every other worker that this one is now over its budget, or no longer is."""

    sender: int
    congested: bool


class Publish(NamedTuple):
    """Records that have reached an output."""

    output: str
    epoch: int
    batch: Batch


class Complete(NamedTuple):
    """This worker will publish nothing more before `epoch`; or, with None, nothing at all."""

    output: str
    epoch: int | None


Envelope = Data | Progress | Pressure
Effect = Envelope | Publish | Complete
