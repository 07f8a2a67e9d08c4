"""Where streams of events meet. Their watermark is the least of those that are not idle."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow.compute as pc

from pointstamp.batches import as_rows
from pointstamp.eventtime.forms import POSITION, position_of, values_of
from pointstamp.eventtime.injector import EVENTS, LATE, REPORTS
from pointstamp.eventtime.reports import EpochVertex, Report, combined
from pointstamp.eventtime.timeline import END
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch


@dataclass
class Confluence:
    branches: list[Report]
    released: Report


class Merge(EpochVertex[Confluence]):
    """Port 0 takes the events of all branches, and port n + 1 the reports of branch n."""

    takes_any_record = True

    def __init__(self, branches: int, passes_idle: bool) -> None:
        """Branches of one input have its watermark, so there is no use in passing one of them."""
        super().__init__(Confluence([Report()] * branches, Report()), f"{branches} streams")
        self.passes_idle = passes_idle

    def take(self, batch: Batch, time: Time) -> None:
        if self.passes_idle:
            super().take(batch, time)
        else:
            self.send_batch(EVENTS, batch, time)

    def close(self, held: list[Batch], heard: list[tuple[int, Any]], time: Time) -> None:
        known = self.memory.known
        for batch in held:
            # A branch that returns from idleness may be behind what has been released.
            late, on_time = _split(batch, known.released.low)
            self.send_batch(LATE, as_rows(values_of(late)), time)
            self.send_batch(EVENTS, on_time, time)
        known.branches = [
            combined(earlier, [report for port, report in heard if port == branch + 1])
            for branch, earlier in enumerate(known.branches)
        ]
        known.released = Report(
            low=max(known.released.low, self._low(known.branches)),
            is_idle=all(each.is_idle or each.has_ended for each in known.branches),
            greatest=max(each.greatest for each in known.branches),
            clock=max(each.clock for each in known.branches),
        )
        self.send_by(REPORTS, known.released, time)

    def _low(self, branches: Sequence[Report]) -> int:
        still_open = [each for each in branches if not each.has_ended]
        if not still_open:
            return END
        if awaited := [each.low for each in still_open if not (self.passes_idle and each.is_idle)]:
            return min(awaited)
        return max(each.greatest if each.has_ended else each.low for each in branches)


def _split(batch: Batch, low: int) -> tuple[Batch, Batch]:
    """The events before a position, and the others."""
    if isinstance(batch, list):
        before = [event for event in batch if position_of(event) < low]
        return before, [event for event in batch if position_of(event) >= low] if before else batch
    is_before = pc.less(batch.column(POSITION), low)
    return batch.filter(is_before), batch.filter(pc.invert(is_before))
