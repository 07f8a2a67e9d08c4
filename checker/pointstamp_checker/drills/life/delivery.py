"""What a sink may be given: each epoch's records and then its end, in order, and each only once."""

import math
from collections.abc import Hashable, Mapping
from typing import NamedTuple

from pointstamp_checker.drills.drill import Drill
from pointstamp_checker.drills.life.sinks import Destination
from pointstamp_checker.snapshots import difference, show

_CAUSES = (
    "Does its checkpoint() leave out some state, is its state keyed as its input is exchanged, and "
    "can it be notified where it has no keys?"
)


class Promise(NamedTuple):
    """What has been promised of one output."""

    name: str
    expected: Mapping[int, list[Hashable]] | None
    """None if its records may rightly vary."""
    repeats_from: float = math.inf
    """The first epoch of which records may have come twice."""


def check_delivery(drill: Drill, promise: Promise, seen: Destination, frontier: float) -> None:
    """Every epoch before `frontier` has been called published."""
    name, expected, repeats_from = promise
    ended: set[int] = set()
    open_epoch = None
    for epoch, records in seen.calls:
        if epoch < repeats_from:
            is_in_order = epoch not in ended and open_epoch in (None, epoch)
            is_in_order &= epoch >= max(ended, default=0) and (records or open_epoch) is not None
            drill.require(is_in_order, "order", f"Epoch {epoch} of {name!r} came out of its turn.")
            open_epoch = None if records is None else epoch
        if records is None:
            ended.add(epoch)

    published = seen.records()
    for epoch in sorted({*published, *(expected or ())}):
        if expected is not None:
            ours, theirs = published.get(epoch, []), expected.get(epoch, [])
            surplus, lost = difference(ours, theirs)
            if epoch >= repeats_from:
                surplus, _ = difference(set(surplus), theirs)
            is_due = epoch < frontier or epoch in ended
            if surplus or (lost and is_due):
                raise drill.breach(
                    "other output",
                    f"In epoch {epoch}, output {name!r} has {show(ours)}. Without restarts it has "
                    f"{show(theirs)}.\n{_CAUSES}",
                )
        is_ended = epoch in ended or epoch >= frontier
        drill.require(is_ended, "unended", f"The sink of {name!r} never heard epoch {epoch} end.")
