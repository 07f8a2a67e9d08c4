"""Flows with event time, each with what it must publish, worked out from a sequential reading."""

from collections.abc import Callable
from typing import Any

import pointstamp as ps
from pointstamp_checker.event_time.reading import Arrival
from pointstamp_checker.scenario import Inputs, Outputs, Scenario
from pointstamp_checker.suite import timed_joins

_LIFETIME = 4


class Reminders(ps.Computation):
    """Each record replaces its key's timers, or cancels them. The first to fire sets a third."""

    def on_record(self, record: ps.Record) -> None:
        for tag, wait in (("far", 6), ("near", 2)):
            if record.value[0].isupper():
                self.cancel_timer(tag)
            else:
                self.set_timer(tag, record.timestamp + wait)

    def on_timer(self, timer: ps.Timer) -> None:
        self.state = (self.state or 0) + 1
        self.produce((timer.key, timer.timestamp, self.state))
        if timer.tag == "near":
            self.set_timer("echo", timer.timestamp + 1)


class Reminder(ps.Computation):
    def on_record(self, record: ps.Record) -> None:
        self.set_timer(record.timestamp, record.timestamp + 2)

    def on_timer(self, timer: ps.Timer) -> None:
        self.produce((timer.key, timer.timestamp))


class Counting(ps.Computation):
    expire_after = _LIFETIME

    def on_record(self, record: ps.Record) -> None:
        self.state = (self.state or 0) + 1
        self.produce((record.key, self.state))


class Delaying(ps.Computation):
    """Sends each record a second later by the wall clock, and holds the watermark meanwhile."""

    def on_record(self, record: ps.Record) -> None:
        self.state = [*(self.state or []), record.value]
        self.set_alarm(len(self.state), self.now + 1)

    def on_alarm(self, alarm: ps.Alarm) -> None:
        self.produce(self.state[alarm.tag - 1])


def _time(record: Any) -> Any:
    return record[1]


def _key(record: Any) -> Any:
    return record[0].lower()


def partitions() -> ps.Dataflow:
    """Partition q falls idle, and returns behind what has been released."""
    flow = ps.Dataflow()
    sample: list[list[Any]] = [[("p", 9), ("p", 2), ("q", 3)], [ps.Idle("q")], [("q", 5), ("q", 8)]]
    flow.events("events", time=_time, partition=_key, allowance=1, sample=sample).output("kept")
    return flow


def one_timer() -> ps.Dataflow:
    """Small enough to exhaust on two workers."""
    return _reminding([[("a", 1)]])


def timer() -> ps.Dataflow:
    """The watermark stops at the very time of a timer, and nothing else wakes its key."""
    return _reminding([[("a", 1)], [ps.Watermark(3)], []])


def _reminding(sample: list[list[Any]]) -> ps.Dataflow:
    flow = ps.Dataflow()
    events = flow.events("events", time=_time, sample=sample)
    events.key_by(_key).compute(Reminder).output("fired")
    return flow


def timers() -> ps.Dataflow:
    flow = ps.Dataflow()
    sample = [[("a", 1), ("b", 1), ("a", 2)], [("B", 2), ("b", 20)]]
    events = flow.events("events", time=_time, sample=sample)
    events.key_by(_key).compute(Reminders).output("fired")
    return flow


def alarms() -> ps.Dataflow:
    """One worker holds the watermark for an alarm, and the next computation must wait for it."""
    flow = ps.Dataflow()
    sample: list[list[Any]] = [[("a", 1), ps.Watermark(5)], [ps.Clock(2), ("a", 6)]]
    delayed = flow.events("events", time=_time, sample=sample).key_by(_key).compute(Delaying)
    delayed.key_by(_key).compute(Counting).output("counts")
    return flow


def merging() -> ps.Dataflow:
    """The watermark waits for the slower of two inputs."""
    flow = ps.Dataflow()
    fast = flow.events("events", time=_time, sample=[[("a", 1), ("a", 9)], []])
    slow = flow.events("others", time=_time, sample=[[("a", 0)], [("a", 3)]])
    fast.key_by(_key).compute(Counting, slow.key_by(_key)).output("counts")
    return flow


def rising() -> ps.Dataflow:
    """For a drill. Only the right watermark makes each epoch's first record late, and no other."""
    flow = ps.Dataflow()
    sample = [[start - 3, *range(start, start + 4)] for start in range(0, 16, 4)]
    flow.events("events", time=int, sample=sample).output("kept")
    return flow


def _reminded(arrivals: list[Arrival]) -> dict[str, list[Any]]:
    return {"fired": list({(_key(each.record), each.timestamp + 2) for each in arrivals})}


def _kept(arrivals: list[Arrival]) -> dict[str, list[Any]]:
    return {"kept": [each.record for each in arrivals]}


def _fired(arrivals: list[Arrival]) -> dict[str, list[Any]]:
    fired = []
    for key in {_key(each.record) for each in arrivals}:
        own = [each.record for each in arrivals if _key(each.record) == key]
        times = []
        for (name, at), following in zip(own, [*own[1:], None], strict=True):
            lasts = following[1] - at if following else 6
            if name.islower():
                times += [at + 2, at + 3] * (lasts >= 2) + [at + 6] * (lasts >= 6)
        fired += [(key, at, count) for count, at in enumerate(sorted(times), 1)]
    return {"fired": fired}


def _counts(*inputs: list[Arrival]) -> dict[str, list[Any]]:
    counts, latest = [], dict[str, tuple[int, int]]()
    for key, at in sorted(each.record for arrivals in inputs for each in arrivals):
        then, count = latest.get(key, (at, 0))
        latest[key] = at, count + 1 if at < then + _LIFETIME else 1
        counts.append((key, latest[key][1]))
    return {"counts": counts}


Results = Callable[..., dict[str, list[Any]]]
"""Is given each input's records that are not late, in the order of the inputs' names."""

TIMED: dict[Callable[[], ps.Dataflow], Results] = {
    partitions: _kept,
    one_timer: _reminded,
    timer: _reminded,
    timers: _fired,
    alarms: _counts,
    merging: _counts,
    timed_joins.sessions: timed_joins.revised_sessions,
    timed_joins.interval_join: timed_joins.near_pairs,
    timed_joins.table_join: timed_joins.latest_pairs,
}


def expected(build: Callable[[], ps.Dataflow], inputs: Inputs) -> Outputs:
    flow = build()
    outputs: dict[str, list[Any]] = {name: [] for name in flow.plan().outputs}
    on_time = []
    for name, epochs in sorted(Scenario("", flow, inputs, workers=1).readings.items()):
        arrivals = [each for epoch in epochs for each in epoch.arrivals]
        outputs[f"{name}.late"] = [each.record for each in arrivals if each.is_late]
        on_time.append([each for each in arrivals if not each.is_late])
    return {name: {None: records} for name, records in (outputs | TIMED[build](*on_time)).items()}
