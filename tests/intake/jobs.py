"""Flows that show what an input with event time is fed, and sources for them."""

import queue
from contextlib import contextmanager

import pointstamp as ps
from pointstamp.dataflow.flow import blueprint_of
from pointstamp.io.intake.declaration import Intake
from pointstamp.io.marks import Placed


class Show(ps.Vertex):
    def on_recv(self, port, item, time):
        if isinstance(item, Placed):
            item = type(item.mark).__name__, item.partition, item.offset
        self.send_by(0, item, time)


def showing(**intake):
    """Its output has each record as (partition, offset, record), and each mark by its name."""
    flow = ps.Dataflow()
    flow.input("in").apply(Show).output("out")
    blueprint_of(flow).intakes["in"] = Intake(**intake)
    return flow


def judging(**options):
    """Its records are times."""
    flow = ps.Dataflow()
    events = flow.events("in", time=lambda record: record, late="late", **options)
    events.values().output("kept")
    events.watermarks().output("watermarks")
    return flow


def everything(epochs):
    return [record for epoch in sorted(epochs) for record in epochs[epoch]]


def late_among(times):
    """One partition's late records, found by reading it from start to end."""
    late, greatest = [], float("-inf")
    for time in times:
        if time < greatest:
            late.append(time)
        greatest = max(greatest, time)
    return late


class Queued(ps.Source):
    """Yields what is put in it, until None."""

    replayable = False

    def __init__(self, *items):
        self.queue = queue.SimpleQueue()
        self.asked = 0
        self.put(*items)

    def put(self, *items):
        for item in items:
            self.queue.put(item)

    def read(self, context):
        while True:
            self.asked += 1
            if (item := self.queue.get()) is None:
                return
            yield item


@contextmanager
def watched(flow, inputs=None, outputs=None, **options):
    """A running job, and what each of its unbound outputs has had so far."""
    job = ps.start(flow, inputs or {}, outputs or {}, **options)
    seen = {name: [] for name in flow.plan().outputs if name not in (outputs or {})}
    try:
        for name, records in seen.items():
            job.subscribe(name, lambda epoch, more, records=records: records.extend(more))
        yield job, seen
    finally:
        job.stop()
        job.wait()
