"""Finding the cause of a violation in a user's own code."""

from pointstamp_checker.bench import Bench, Conditions
from pointstamp_checker.counterexample import Counterexample
from pointstamp_checker.diagnosis.watchdog import STUCK, watchdog
from pointstamp_checker.monitors.monitor import BreachError

__all__ = ["audit", "can_shrink", "diagnose", "watchdog"]


def audit(bench: Bench) -> Counterexample | None:
    return None


def diagnose(found: Counterexample, conditions: Conditions) -> Counterexample:
    return found


def can_shrink(breach: BreachError) -> bool:
    """Whether running other schedules is a cheap way to see the same breach again."""
    return breach.fault != STUCK
