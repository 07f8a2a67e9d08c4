"""Flows that the tests run as commands."""

import pointstamp as ps


def relay():
    flow = ps.Dataflow()
    flow.input("in").output("out")
    return flow


class Numbering(ps.Vertex):
    """Pairs each number with how often it has been seen, so a repeat upstream shows."""

    def on_recv(self, port, number, time):
        seen = self.context.keyed_state("seen")
        seen[number] = seen.get(number, 0) + 1
        self.send_by(0, (number, seen[number]), time)


def numbering():
    flow = ps.Dataflow()
    flow.input("in").exchange(lambda number: number).apply(Numbering).output("out")
    return flow


def tripling():
    flow = ps.Dataflow()
    flow.input("in").map(lambda number: 3 * number).output("out")
    return flow


def republishing():
    flow = ps.Dataflow()
    events = flow.events("in", time="timestamp", delay=None)
    events.map(lambda record: record.value).publish("out")
    return flow


def punctual():
    """A record that a watermark had overtaken would be missing."""
    flow = ps.Dataflow()
    flow.events("in", time="timestamp", delay=None).map(lambda record: record[1:]).output("out")
    return flow
