"""The flow by which the search is measured, and compared with another model checker."""

from typing import Any

import pointstamp as ps

AGAIN, DONE = 0, 1


class Runner(ps.Vertex):
    """Waits until a record's round is complete, and then passes the next number on."""

    def __init__(self, rounds: int) -> None:
        self.rounds = rounds

    def on_recv(self, port: int, record: int, time: ps.Time) -> None:
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        laps = time.counters[0] + 1
        self.send_by(DONE if laps == self.rounds else AGAIN, laps + 1, time)


def build(epochs: int = 2, rounds: int = 2) -> ps.Dataflow:
    """Each epoch has one record. It starts on worker 0, and goes to worker 1 and then back."""

    def body(numbers: ps.Stream[int]) -> Any:
        return numbers.exchange(lambda number: number).apply(lambda: Runner(rounds), outputs=2)

    flow = ps.Dataflow()
    flow.input("numbers", sample=[[1]] * epochs).iterate(body).output("finishers")
    return flow
