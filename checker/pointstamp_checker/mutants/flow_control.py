"""Faults in the production policy. No rule forbids them, so only running the policy finds them."""

from typing import Any

from pointstamp.worker.effects import Pressure
from pointstamp_checker.mutants.mutant import Fault, mutant
from pointstamp_spec.actions import Flush

SCHEDULER = "pointstamp.worker.scheduler:Scheduler"


@mutant(SCHEDULER, "deliver")
def pressure_never_lifts(original: Fault, scheduler: Any, envelope: Any) -> None:
    """A worker ignores another's signal that it is no longer over its budget."""
    is_relief = isinstance(envelope, Pressure) and not envelope.congested
    if not is_relief or envelope.sender == scheduler.core.worker:
        original(scheduler, envelope)


@mutant(SCHEDULER, "accepts_input")
def input_waits_for_frontier(original: Fault, scheduler: Any) -> Any:
    """Sources are held back while a notification is pending, which may need their next batch."""
    return original(scheduler) and not any(scheduler.core._requests.values())


@mutant(SCHEDULER, "_choose")
def sleep_without_flush(original: Fault, scheduler: Any) -> Any:
    """A worker with nothing else to do goes to sleep without announcing its progress."""
    action = original(scheduler)
    return None if isinstance(action, Flush) else action


@mutant(SCHEDULER, "turn")
def sleep_when_time_is_up(original: Fault, scheduler: Any, has_time: Any) -> Any:
    """A worker whose time is up goes to sleep, although it has more to do."""
    original(scheduler, has_time)
    return False


@mutant(SCHEDULER, "_signal_pressure")
def backlog_is_ignored(original: Fault, scheduler: Any) -> None:
    """A worker never says that it is over its budget, so nothing bounds the bytes in flight."""


@mutant(SCHEDULER, "_overdue")
def messages_starve_the_rest(original: Fault, scheduler: Any) -> None:
    """While messages keep coming, no notification is delivered and no input is fed."""
