"""The checker, which runs flows under many schedules and holds the runtime to the rules.

A `Scenario` is run on a `Bench`: a chooser picks each move of one of the `systems`, and the
`monitors` judge the history, or after a crash its `survivors`. The `strategies` supply the
choosers, and a `campaign` gives them turns. What it finds goes through `shrinking` and `diagnosis`
into `storage`, and comes back by `replaying`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pointstamp_checker.api import check
    from pointstamp_checker.explorer.stepping import Explorer
    from pointstamp_checker.replaying import Replay, replay
    from pointstamp_checker.report import Goal, Report, Violation
    from pointstamp_checker.single_run import ViolationError, run_schedule

__all__ = [
    "Explorer",
    "Goal",
    "Replay",
    "Report",
    "Violation",
    "ViolationError",
    "check",
    "replay",
    "run_schedule",
]

# pytest imports this package in every project that has it installed, so names load on first use.
_MODULES = {
    "Explorer": "explorer.stepping",
    "Goal": "report",
    "Replay": "replaying",
    "Report": "report",
    "Violation": "report",
    "ViolationError": "single_run",
    "check": "api",
    "replay": "replaying",
    "run_schedule": "single_run",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
