"""The producer's side of event time."""

from functools import partial
from typing import Any

from pointstamp.dataflow.flow import blueprint_of
from pointstamp.dataflow.pacts import Exchange
from pointstamp.dataflow.stream import Stream, no_key
from pointstamp.eventtime.reports import Report, Watermarks
from pointstamp.eventtime.timeline import BEGINNING, Timeline
from pointstamp.eventtime.wiring import Wires
from pointstamp.io.marks import Idle, Watermark
from pointstamp_spec.time import Time


def publish(records: Stream[Any], wires: Wires, name: str) -> None:
    """One output with records and marks. A stream's sink sends an epoch's marks at its end."""
    low = wires.name(f"low({name})", "")
    reports = wires.reports._routed(Exchange(low, no_key))
    (marks,) = reports._vertex(low, partial(PublishedMarks, wires.timeline, wires.allowance))
    records._like(records._taps, None).concat(marks).output(name)
    blueprint_of(wires.flow).published.add(name)


class PublishedMarks(Watermarks):
    """A correction may be behind the watermark by the allowance, so this stays that far back."""

    def __init__(self, timeline: Timeline, allowance: int) -> None:
        super().__init__(timeline)
        self.allowance = allowance

    def announce(self, earlier: Report, report: Report, time: Time) -> None:
        if report.has_ended or report == earlier._replace(clock=report.clock):
            return
        has_woken = earlier.is_idle and not report.is_idle
        if report.low > earlier.low or (has_woken and report.low > BEGINNING):
            self.send_by(0, Watermark(self.timeline.timestamp(report.low - self.allowance)), time)
        if report.is_idle:
            self.send_by(0, Idle(), time)
