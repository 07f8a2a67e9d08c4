"""Flows as users write them, right and wrong."""

import threading

import pointstamp as ps
from pointstamp_checker.api import scenario_of
from pointstamp_checker.bench import Bench, Conditions
from pointstamp_checker.tally import PROPERTY_NAMES

EVERYTHING = Conditions(frozenset(PROPERTY_NAMES))


class MinPerEpoch(ps.Vertex):
    def __init__(self):
        self.least = {}

    def on_recv(self, port, record, time):
        self.least[time] = min(record, self.least.get(time, record))
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, self.least.pop(time), time)


class FirstPerEpoch(ps.Vertex):
    def __init__(self):
        self.seen = set()

    def on_recv(self, port, record, time):
        if time not in self.seen:
            self.seen.add(time)
            self.send_by(0, record, time)


class Locked(ps.Vertex):
    def __init__(self):
        self.lock = threading.Lock()

    def on_recv(self, port, record, time):
        self.send_by(0, record, time)


def flow_of(body, sample=([9, 3, 2], [7, 12]), **output_options):
    flow = ps.Dataflow()
    body(flow.input("numbers", sample=sample)).output("out", **output_options)
    return flow


def gathered(vertex):
    return lambda numbers: numbers.exchange(lambda number: 0).apply(vertex)


def bench_of(flow, workers=2, conditions=EVERYTHING):
    return Bench(scenario_of(flow, workers), conditions)


least = flow_of(gathered(MinPerEpoch))
first = flow_of(gathered(FirstPerEpoch))
