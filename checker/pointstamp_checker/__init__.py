"""The checker, which runs flows under many schedules and holds the runtime to the rules.

A `Scenario` is run on a `Bench`: a chooser picks each move of one of the `systems`, and the
`monitors` judge the history, or after a crash its `survivors`. The `strategies` supply the
choosers, and a `campaign` gives them turns. What it finds goes through `shrinking` into `storage`,
and comes back by `replaying`.
"""

from pointstamp_checker.api import check
from pointstamp_checker.report import Report, Violation

__all__ = ["Report", "Violation", "check"]
