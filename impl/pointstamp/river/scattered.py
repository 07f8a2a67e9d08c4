"""The copies of an operator that takes a scattered input."""

from typing import Any, Self

import pyarrow as pa

from pointstamp import Time
from pointstamp.river.copies import StatelessCopy
from pointstamp.river.firing import Machine
from pointstamp.river.stations import Wiring

_BLOCKS_JOINED = 8
_WORTH_JOINING = range(256, 16_384)
"""A shorter block is from a source that trickles, and should not wait. A longer one is enough."""

Held = dict[Time, list[Any]]


class ScatteredCopy(StatelessCopy):
    """Joins a file's blocks into longer ones.

    An operator often sums up each block, and what merges the sums is not parallel. Its share of
    the work falls as the blocks grow.
    """

    def __init__(self, wiring: Wiring, machine: Machine) -> None:
        super().__init__(wiring, machine)
        self.held: Held = {}

    def on_batch(self, port: int, batch: Any, time: Time) -> None:
        if len(batch) not in _WORTH_JOINING:
            super().on_batch(port, batch, time)
            return
        self.held.setdefault(time, []).append(batch)
        if len(self.held[time]) >= _BLOCKS_JOINED:
            self.on_notify(time)
        else:
            self.notify_at(time)

    def on_notify(self, time: Time) -> None:
        blocks = self.held.pop(time, [])
        rows = [record for block in blocks if isinstance(block, list) for record in block]
        columns = [block for block in blocks if not isinstance(block, list)]
        if rows:
            super().on_batch(0, rows, time)
        if columns:
            super().on_batch(0, pa.concat_batches(columns), time)

    def checkpoint(self) -> Held | None:
        return self.held or None

    def restore(self, value: Held | None) -> None:
        self.held = value or {}

    def inherit(self, earlier: Self, is_heir: bool) -> None:
        for time, blocks in earlier.held.items() if is_heir else ():
            self.held.setdefault(time, []).extend(blocks)
