"""The monitors that a flow with event time gets."""

from pointstamp_checker.event_time.stages import kinds_of, timings_of
from pointstamp_checker.monitors.lateness import Lateness
from pointstamp_checker.monitors.low_watermark import LowWatermark
from pointstamp_checker.monitors.monitor import Monitor
from pointstamp_checker.scenario import Scenario


def monitors_of_event_time(scenario: Scenario) -> list[Monitor]:
    if scenario.timeline is None:
        return []
    plan = scenario.plan()
    timings = timings_of(plan)
    readers = [
        Lateness(injector, timing, scenario.readings[timing.input])
        for injector, timing in timings.items()
        if timing.input in scenario.readings
    ]
    return [LowWatermark(kinds_of(plan), scenario.timeline, scenario.workers), *readers]
