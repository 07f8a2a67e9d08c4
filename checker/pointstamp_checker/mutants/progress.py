"""Faults in progress tracking."""

from typing import Any

from pointstamp_checker.mutants.mutant import Fault, mutant
from pointstamp_spec.graph import Role

CORE = "pointstamp.worker.core:WorkerCore"
REQUESTS = "pointstamp.worker.notifications:Requests"


@mutant(REQUESTS, "__init__")
def notify_early(original: Fault, requests: Any, frontiers: Any) -> Any:
    """A notification does not wait for any frontier."""
    return original(requests, [])


@mutant(REQUESTS, "__init__")
def first_port_only(original: Fault, requests: Any, frontiers: Any) -> Any:
    """A notification waits for the frontier of its vertex's first port, and no other."""
    return original(requests, frontiers[:1])


@mutant(CORE, "_count_capability")
def request_holds_nothing(original: Fault, core: Any, stage: str, time: Any, change: int) -> None:
    """A requested notification holds no capability, so nothing downstream waits for it."""
    if core.plan.stages[stage].role is Role.INPUT or core.plan.stages[stage].starts:
        original(core, stage, time, change)


@mutant(CORE, "_flush")
def retire_before_produce(original: Fault, core: Any) -> Any:
    """A flush announces the work that is gone, and keeps what it left behind for the next."""
    later = {point: change for point, change in core.unsent.items() if change > 0}
    if len(later) == len(core.unsent):
        return original(core)
    for point in later:
        del core.unsent[point]
    effects = original(core)
    core.unsent.update(later)
    return effects


@mutant("pointstamp.progress.tracker:Tracker", "apply")
def clamp_negative_counts(original: Fault, tracker: Any, changes: Any) -> Any:
    """A view forgets a receipt that it hears of before the sending."""
    clamped = [(point, max(change, -tracker._view.get(point, 0))) for point, change in changes]
    return original(tracker, clamped)


@mutant(CORE, "is_done")
def done_before_clean_up(original: Fault, core: Any) -> Any:
    """A worker says that it is done while notifications without a capability are pending."""
    return core._tracker.is_empty and not core.unsent


@mutant(CORE, "_report_completion")
def complete_early(original: Fault, core: Any, stage: str, location: int) -> Any:
    """An output reports the epoch at its frontier as complete, and not only those before it."""
    reports = original(core, stage, location)
    return [each._replace(epoch=each.epoch and each.epoch + 1) for each in reports]


@mutant("pointstamp.progress.counted_antichain:CountedAntichain", "_uncovered_by")
def frontier_uncovers_one(original: Fault, antichain: Any, step: int) -> Any:
    """When a time leaves a frontier, only one of those that it hid takes its place."""
    return original(antichain, step)[:1]


@mutant("pointstamp.worker.context:RuntimeContext", "_check_capability")
def send_without_capability(original: Fault, context: Any, act: str, time: Any) -> None:
    """A callback may send at a time for which it holds no capability."""
    context._check_shape(time)
