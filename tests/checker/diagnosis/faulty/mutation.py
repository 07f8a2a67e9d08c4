"""Flows that change a shared record."""

import collections

import pointstamp as ps
from tests.checker.diagnosis.faulty.registry import fault
from tests.checker.flows import MinPerEpoch, gathered


@fault("changed after it was sent", "keeps it in self.totals")
class SendsItsState(MinPerEpoch):
    def __init__(self):
        super().__init__()
        self.totals = {}

    def on_notify(self, time):
        self.totals[time.epoch] = self.least.pop(time)  # blame
        self.send_by(0, ("totals", self.totals), time)


@fault("changed after it was sent")
class ReusesOneRecord(ps.Vertex):
    def on_recv(self, port, record, time):
        row = {"number": record}
        for unit in ("m", "km"):
            row["unit"] = unit  # blame
            self.send_by(0, row, time)


@fault("changed after it was sent", "Then its on_notify makes that []")
class ClearsItsBuffer(ps.Vertex):
    def __init__(self):
        self.buffers = collections.defaultdict(list)

    def on_recv(self, port, record, time):
        self.buffers[time].append(1)
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, self.buffers[time], time)
        self.buffers[time].clear()  # blame


class WithPrevious(MinPerEpoch):
    previous = None

    def on_notify(self, time):
        row = {"least": self.least.pop(time), "before": self.previous and self.previous["least"]}
        self.previous = row
        self.send_by(0, row, time)


def in_cents(row):
    row["least"] *= 100  # blame
    return row


@fault("also keeps it in self.previous", "Then 'map(in_cents)' makes that")
def receiver_changes_what_is_kept(numbers):
    return gathered(WithPrevious)(numbers).map(in_cents)


@fault("sends that object twice")
def one_object_twice(numbers):
    return numbers.flat_map(lambda n: [{"least": n}] * 2).map(in_cents)
