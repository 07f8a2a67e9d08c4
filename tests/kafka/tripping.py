"""The real command, which signals its own processes at a chosen point of publishing.

Run it as ``python -m tests.kafka.tripping SIGNAL POINT LEAST FAULT run ...``. It trips once, in the
first transaction that has a number of at least LEAST.
"""

import os
import signal
import sys

import confluent_kafka

from pointstamp.cli.main import program
from pointstamp.io.kafka import sink
from pointstamp.io.kafka.client import publisher

POINTS = [
    "before our commit",
    "after our commit",
    "while sending",
    "before Kafka's commit",
    "after Kafka's first commit",
    "after Kafka's last commit",
]


class Wire:
    def __init__(self, signal_name, point, least):
        self._signal, self._point, self._least = signal.Signals[signal_name], point, int(least)

    def cross(self, point, values=None):
        is_due = values is None or any(int(value) >= self._least for value in values)
        if point == self._point and is_due:
            self._point = None
            os.killpg(0, self._signal)


def lay(wire):
    prepare, commit = sink.KafkaSink.prepare, sink.KafkaSink.commit

    def tripping_prepare(self, is_last):
        transaction = prepare(self, is_last)
        wire.cross("before our commit", transaction["values"])
        return transaction

    def tripping_commit(self, transaction):
        wire.cross("after our commit", transaction["values"])
        commit(self, transaction)
        wire.cross("after Kafka's last commit", transaction["values"])

    class Producer(confluent_kafka.Producer):
        def init_transactions(self, seconds):
            wire.cross("before taking over")
            super().init_transactions(seconds)

        def begin_transaction(self):
            self.sent = []
            super().begin_transaction()

        def produce(self, topic, value, key):
            super().produce(topic, value, key)
            self.sent.append(value)
            if len(self.sent) % 10 == 1:
                self.flush()
                wire.cross("while sending", self.sent)

        def commit_transaction(self, seconds):
            wire.cross("before Kafka's commit", self.sent)
            super().commit_transaction(seconds)
            wire.cross("after Kafka's first commit", self.sent)

    sink.KafkaSink.prepare, sink.KafkaSink.commit = tripping_prepare, tripping_commit
    publisher.Producer = Producer
    sink._MOST_MESSAGES = 40


def plant(fault):
    """Two wrong ways to resume, which the tests must notice."""
    guess = {"resends everything": "before", "resends nothing": "end"}[fault]

    def start(self, saved, tally):
        self._transact([], [], saved["before"] + (len(saved["values"]) if guess == "end" else 0))

    sink.KafkaSink._start = start


if __name__ == "__main__":
    signal_name, point, least, fault = sys.argv[1:5]
    del sys.argv[1:5]
    lay(Wire(signal_name, point, least))
    if fault:
        plant(fault)
    program()
