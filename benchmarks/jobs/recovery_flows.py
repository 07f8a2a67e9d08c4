"""Flows for the recovery benchmark, in which every record reaches a stateful vertex."""

import os

import pointstamp as ps

VALUE_BYTES = 1000


class Tally(ps.Vertex):
    """Counts words one by one, with no combiner before it. Its input is one epoch."""

    def on_batch(self, port: int, batch: list[str], time: ps.Time) -> None:
        counts = self.context.keyed_state("counts")
        for word in batch:
            counts[word] = counts.get(word, 0) + 1
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        self.send_batch(0, list(self.context.keyed_state("counts").items()), time)


class RunningCount(ps.Vertex):
    def on_recv(self, port: int, word: str, time: ps.Time) -> None:
        counts = self.context.keyed_state("counts")
        counts[word] = count = counts.get(word, 0) + 1
        self.send_by(0, f"{word},{count}", time)


class Overwrite(ps.Vertex):
    def on_recv(self, port: int, key: int, time: ps.Time) -> None:
        self.context.keyed_state("values")[key] = os.urandom(VALUE_BYTES)


def _words(flow: ps.Dataflow) -> ps.Stream[str]:
    return flow.input("lines").flat_map(str.split).exchange(lambda word: word)


def tally() -> ps.Dataflow:
    flow = ps.Dataflow()
    _words(flow).apply(Tally).output("counts", columns=["word", "count"])
    return flow


def running_count() -> ps.Dataflow:
    flow = ps.Dataflow()
    _words(flow).apply(RunningCount).output("counts")
    return flow


def large_state() -> ps.Dataflow:
    flow = ps.Dataflow()
    flow.input("keys").exchange(lambda key: key).apply(Overwrite).probe("saved")
    return flow
