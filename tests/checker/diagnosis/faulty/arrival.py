"""Flows whose output depends on the order of arrival."""

import pointstamp as ps
from tests.checker.diagnosis.faulty.registry import fault


@fault("'LastWins' sends depends on the order in which its records arrive")
class LastWins(ps.Vertex):
    def __init__(self):
        self.last = {}

    def on_recv(self, port, record, time):
        self.last[time] = record
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, self.last.pop(time), time)  # blame


@fault("records of different times", sample=[[9], [7]])
class RunningTotal(ps.Vertex):
    total = 0

    def on_recv(self, port, record, time):
        self.total += record
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, self.total, time)  # blame


@fault("cut into batches", sample=[[9, 3, 2]], workers=1)
class SumPerBatch(ps.Vertex):
    def on_batch(self, port, batch, time):
        self.send_by(0, sum(batch), time)  # blame


class Enrich(ps.Vertex):
    def __init__(self):
        self.known = set()

    def on_recv(self, port, record, time):
        if port == 1:
            self.known.add(record)
        else:
            self.send_by(0, (record, record in self.known), time)  # blame


@fault("different ports", sample=[[9]])
def lookup_before_the_table_is_there(numbers):
    return numbers.apply(Enrich, numbers.map(abs))


@fault("'reduce_by_key' is not associative and commutative")
def mean_of_means(numbers):
    return numbers.map(lambda n: (0, n)).reduce_by_key(lambda a, b: (a + b) / 2)  # blame
