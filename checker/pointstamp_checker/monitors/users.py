"""The monitors of what a user asks of their own flow."""

from pointstamp_checker.monitors.monitor import Monitor
from pointstamp_checker.scenario import Scenario


def monitors_of_user(scenario: Scenario) -> list[Monitor]:
    return []
