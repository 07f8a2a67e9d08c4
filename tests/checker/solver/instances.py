from dataclasses import replace

import pointstamp as ps
from pointstamp_checker.schedule import Setting
from tests.checker import flows

CORNERS = "pointstamp_checker.suite.corners"


class Waiter(ps.Vertex):
    """Its start, which a recovery may repeat, asks for a notification."""

    def on_start(self, time):
        self.notify_at(time)

    def on_notify(self, time):
        pass


ONE_RECORD = flows.flow_of(flows.gathered(flows.MinPerEpoch), sample=[[4]])
PASSED_ON = flows.flow_of(lambda numbers: numbers, sample=[[4]])
ONE_REQUEST = flows.flow_of(lambda numbers: numbers.apply(Waiter), sample=[[]])


def bench_of(flow, workers=2, **conditions):
    return flows.bench_of(flow, workers, replace(flows.EVERYTHING, **conditions))


def model_of(bench):
    return bench.model(Setting(checkpoints="snapshot" if bench.conditions.crashes else None))
