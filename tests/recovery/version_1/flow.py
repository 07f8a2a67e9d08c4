"""The flow whose checkpoints are kept here. Changing it would change what they test."""

import os
import time
from enum import Enum

import pointstamp as ps


class Parity(Enum):
    EVEN = 0
    ODD = 1


class CountDown(ps.Vertex):
    """Counts each epoch's numbers other than 1. With `HOLD` set, epoch 1 sticks at 1."""

    def __init__(self):
        self.rounds = {}

    def on_recv(self, port, number, when):
        self.rounds[when.epoch] = self.rounds.get(when.epoch, 0) + (number != 1)
        self.notify_at(when.end_of_loop())
        if "HOLD" in os.environ and when.epoch == 1 and number == 1:
            time.sleep(0.05)
            self.send_by(0, number, when)
        elif number:
            self.send_by(0, number - 1, when)

    def on_notify(self, when):
        self.send_by(1, self.rounds.pop(when.epoch), when)


def count_down(numbers):
    return numbers.exchange(lambda number: 0).apply(CountDown, outputs=2)


flow = ps.Dataflow()
numbers = flow.input("numbers", columns={"number": int}).map(lambda row: row[0])
extras = flow.input("extras")
rounds = numbers.iterate(count_down)
rounds.concat(numbers).output("rounds", columns=["value"])
by_parity = numbers.concat(extras).map(lambda number: (Parity(number % 2), number))
totals = by_parity.accumulate_by_key(int, lambda total, number: total + number)
totals.map(lambda pair: (pair[0] is Parity.ODD, pair[1])).output("totals", columns=["odd", "total"])
columns = numbers.concat(extras).to_columns({"number": int})
columns.group_by("number").aggregate(count="count").output("counts")
