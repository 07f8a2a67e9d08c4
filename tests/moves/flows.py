"""Flows whose keys the tests move. Workers import this, so it imports little."""

from pathlib import Path

import pointstamp as ps
from tests.recovery.end_to_end.flows import RunningCount, RunningSum, braked, die


class Trap(RunningCount):
    """Its worker dies when it is next restored, if the file of that name exists."""

    def restore(self, value):
        if self.context.worker == 1 and Path("die while restoring").exists():
            Path("die while restoring").unlink()
            die()


class Labeller(ps.Vertex):
    """Counts keys under the greatest label so far, and the batches that it has had of each kind."""

    wants_arrow = None

    def __init__(self):
        self.label = ""
        self.kinds = []

    def on_batch(self, port, batch, time):
        if port == 1:
            self.label = max(self.label, *batch)
            return
        keys = batch if isinstance(batch, list) else batch["key"].to_pylist()
        self.kinds += [type(batch).__name__] * len(keys)
        counts = self.context.keyed_state("counts")
        for key in keys:
            counts[key] = counts.get(key, 0) + 1
            self.send_by(0, (key, counts[key], self.label), time)
        self.send_by(1, (self.context.worker, len(self.kinds), set(self.kinds)), time)

    def inherit(self, earlier, is_heir):
        self.label = max(self.label, earlier.label)
        self.kinds += earlier.kinds if is_heir else []


def mixed():
    """Plain attributes, before any exchange and behind a constant one, beside keyed state."""
    flow = ps.Dataflow()
    numbers = flow.input("in")
    numbers.apply(RunningSum, name="local").output("local")
    numbers.exchange(lambda number: "all").apply(RunningSum, name="total").output("total")
    numbers.exchange(lambda number: number).apply(Trap, name="counts").output("counts")
    return flow


def counting():
    flow = ps.Dataflow()
    words = flow.input("in").map(lambda word: braked(word, 0.0002))
    words.exchange(lambda word: word).apply(RunningCount).output("counts")
    return flow


class Absence(ps.Computation):
    def on_record(self, record):
        self.state = (self.state or 0) + 1
        self.set_timer("away", record.timestamp + 40)

    def on_timer(self, timer):
        self.produce((timer.key, self.state))
        self.state = None
