"""The two dataflows of benchmarks/streams.py. Each notes when its operator saw a record."""

import time

import pointstamp as ps


class Buckets(ps.Vertex):
    """Counts the numbers in each bucket, and produces every count."""

    def on_recv(self, port, record, at):
        number, sent = record
        counts = self.context.keyed_state("counts")
        counts[number % 100] = count = counts.get(number % 100, 0) + 1
        self.send_by(0, (count, sent, time.monotonic()), at)


def computation():
    flow = ps.Dataflow()
    flow.input("in").exchange(lambda record: record[0] % 100).apply(Buckets).output("out")
    return flow


def consumer():
    flow = ps.Dataflow()
    flow.input("in").map(lambda record: (*record[1:], time.monotonic())).output("out")
    return flow
