"""Flows with state that a checkpoint misses."""

import pointstamp as ps
from tests.checker.diagnosis.faulty.registry import fault
from tests.checker.flows import MinPerEpoch

CRASHING = {"crashes": 1, "workers": 1, "sample": [[1], [1]]}


@fault("loses its attribute 'seen'", "checkpoint() leaves it out", **CRASHING)
class NewNumbers(MinPerEpoch):
    def __init__(self):
        super().__init__()
        self.seen = set()
        self.squares = {}

    def on_notify(self, time):
        least = self.least.pop(time)
        if least not in self.seen:
            self.seen.add(least)
            self.send_by(0, self.squares.setdefault(least, least**2), time)

    def checkpoint(self):  # blame
        return {"least": self.least}


@fault("loses its attribute 'count'", "restore() does not put it back", **CRASHING)
class Numbered(MinPerEpoch):
    count = 0

    def on_notify(self, time):
        self.count += 1
        self.send_by(0, (self.count, self.least.pop(time)), time)

    def checkpoint(self):
        return self.least, self.count

    def restore(self, value):  # blame
        self.least, _ = value


@fault("loses its attribute 'factor'", "does not exist", **CRASHING)
class Configured(ps.Vertex):
    def on_start(self, time):
        self.factor = 3

    def on_recv(self, port, record, time):
        self.send_by(0, record * self.factor, time)

    def checkpoint(self):  # blame
        return {}
