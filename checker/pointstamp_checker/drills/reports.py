"""One computation behind workers whose watermarks differ, which in a flow takes a long run."""

from collections import defaultdict
from random import Random
from typing import Any, ClassVar, cast

import pointstamp as ps
from pointstamp.eventtime.reports import Report
from pointstamp.eventtime.timeline import END, Timeline
from pointstamp.eventtime.turns import Compute
from pointstamp_checker.drills.drill import Drill
from pointstamp_spec.program import Program
from pointstamp_spec.properties import LOW_WATERMARK
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch, Context, attach

_SENDERS = 3
_WAIT = 3


class _Echo(ps.Computation):
    """Each record comes out a little later, from a timer of its own."""

    def on_record(self, record: ps.Record) -> None:
        self.set_timer(record.value, record.timestamp + _WAIT)

    def on_timer(self, timer: ps.Timer) -> None:
        self.produce(timer.tag)


class _Surroundings:
    """As much of a worker as the operator needs."""

    def __init__(self) -> None:
        self.sent: defaultdict[int, list[Any]] = defaultdict(list)
        self._tables: defaultdict[tuple[str, Time | None], dict[Any, Any]] = defaultdict(dict)

    def keyed_state(self, name: str, time: Time | None = None) -> dict[Any, Any]:
        return self._tables[name, time]

    def discard_state(self, time: Time) -> None:
        self._tables.pop(("arrivals", time), None)

    def send(self, port: int, record: Any, time: Time) -> None:
        self.sent[port].append(record)

    def send_batch(self, port: int, batch: Batch, time: Time) -> None:
        self.sent[port] += batch

    def request(self, guarantee: Time, capability: Time | None) -> None:
        """The drill ends each epoch itself."""


class ReportDrill(Drill):
    judges = LOW_WATERMARK
    operations: ClassVar = {"send": 2, "advance": 3, "end_epoch": 2}

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._surroundings = _Surroundings()
        self._operator = Compute(_Echo(), Timeline(has_dates=False), inputs=1, outputs=1)
        attach(self._operator, cast(Context, self._surroundings))
        self._time = Time(0)
        self._lows = [0] * _SENDERS
        self._serial = 0
        self._pending: dict[int, int] = {}
        """When each record that has yet to come out is due."""

    def send(self, random: Random) -> None:
        at, key = random.choice(self._lows) + random.randrange(4), random.choice("ab")
        self._serial += 1
        self._pending[self._serial] = at + _WAIT
        self.tell(f"record {self._serial} comes, with key {key!r} and time {at}")
        self._operator.on_batch(0, [(at, self._serial, at, self._serial, key)], self._time)

    def advance(self, random: Random) -> None:
        self._lows = [low + random.randrange(3) for low in self._lows]
        self.tell(f"the senders' watermarks rise to {self._lows}")

    def end_epoch(self, random: Random) -> None:
        low = min(self._lows)
        self.tell(f"the senders report {self._lows}, and epoch {self._time.epoch} ends")
        for each in random.sample(self._lows, _SENDERS):
            self._operator.on_batch(1, [Report(each)], self._time)
        self._operator.on_notify(self._time)
        self._time = Time(self._time.epoch + 1)

        reports, events = (self._surroundings.sent.pop(port, []) for port in (0, 1))
        self.require_equal([report.low for report in reports], [low], "low watermark")
        due = [number for number, at in self._pending.items() if at <= low]
        self.require_equal(sorted(event[3] for event in events), due, "records that came out")
        self._pending = {n: at for n, at in self._pending.items() if at > low}

    def finish(self, random: Random) -> None:
        self._lows = [END] * _SENDERS
        self.end_epoch(random)
