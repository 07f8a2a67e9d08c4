"""Faults in how progress is summed and passed between nodes."""

from typing import Any

from pointstamp_checker.mutants.mutant import Fault, mutant

ACCUMULATOR = "pointstamp.progress.accumulator:Accumulator"
SWITCHBOARD = "pointstamp.worker.switchboard:Switchboard"


@mutant(ACCUMULATOR, "take")
def sum_splits_announcements(original: Fault, accumulator: Any) -> Any:
    """A node sends only the changes that could move a frontier, and keeps the hidden ones."""
    changes, shares = original(accumulator)
    accumulator._sum = {point: n for point, n in changes if accumulator._is_hidden(point)}
    return [each for each in changes if each[0] not in accumulator._sum], shares


@mutant(ACCUMULATOR, "take")
def sum_counts_workers(original: Fault, accumulator: Any) -> Any:
    """A sum claims to stand for one announcement of each worker, however many it has."""
    changes, shares = original(accumulator)
    return changes, tuple((worker, 1) for worker, _ in shares)


@mutant(ACCUMULATOR, "_is_hidden")
def nodes_wait_for_each_other(original: Fault, accumulator: Any, point: Any) -> Any:
    """A change is held while the view still counts its pointstamp, on whichever node."""
    return original(accumulator, point) or accumulator._view._view.get(point, 0) > 0


@mutant(ACCUMULATOR, "is_due")
def sum_waits_for_every_change(original: Fault, accumulator: Any) -> Any:
    """A sum is held while any one of its changes is hidden."""
    return original(accumulator) and not any(map(accumulator._is_hidden, accumulator._sum))


@mutant(ACCUMULATOR, "count_capabilities")
def capabilities_never_retire(original: Fault, accumulator: Any, changes: Any) -> None:
    """A node thinks that it holds every capability that it ever did, and so holds its sum."""
    original(accumulator, [(point, change) for point, change in changes if change > 0])


@mutant(SWITCHBOARD, "_pass_on")
def sum_stops_at_leader(original: Fault, switchboard: Any, progress: Any) -> None:
    """A leader learns another node's sum, and does not pass it on."""


@mutant(SWITCHBOARD, "_pass_on")
def sums_change_places(original: Fault, switchboard: Any, progress: Any) -> None:
    """A leader passes on each pair of sums in the wrong order."""
    earlier = vars(switchboard).pop("earlier", None)
    if earlier is None:
        switchboard.earlier = progress
    else:
        original(switchboard, progress)
        original(switchboard, earlier)
