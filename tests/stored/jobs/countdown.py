"""A small job that crashes in a loop. It has most kinds of frame, so the fuzzer damages it."""

import csv
import os
import time
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import NamedTuple

import pointstamp as ps
from tests.stored.jobs.job import HOLD, wait_for

# The epochs are 1, 2 and 10; then 3, 4, 11 and 12; then 5. From n down to 0, n numbers are not 1.
EXPECTED = {
    "rounds": ["1", "2", "3", "3", "4", "7", "5", "5"],
    "totals": ["true,1", "false,12", "true,15", "false,28", "true,20"],
    "counts": [f"{number},1" for number in (1, 2, 10, 3, 4, 11, 12, 5)],
}


class Parity(Enum):
    EVEN = 0
    ODD = 1


class CountDown(ps.Vertex):
    """Counts each epoch's numbers other than 1. While it is held, epoch 1 sticks at 1."""

    def __init__(self):
        self.rounds = {}

    def on_recv(self, port, number, when):
        self.rounds[when.epoch] = self.rounds.get(when.epoch, 0) + (number != 1)
        self.notify_at(when.end_of_loop())
        if HOLD in os.environ and when.epoch == 1 and number == 1:
            Path(os.environ[HOLD]).touch()
            time.sleep(0.05)
            self.send_by(0, number, when)
        elif number:
            self.send_by(0, number - 1, when)

    def on_notify(self, when):
        self.send_by(1, self.rounds.pop(when.epoch), when)


def count_down(numbers):
    return numbers.exchange(lambda number: 0).apply(CountDown, outputs=2)


def build():
    flow = ps.Dataflow()
    numbers = flow.input("numbers", columns={"number": int}).map(lambda row: row[0])
    extras = flow.input("extras")
    rounds = numbers.iterate(count_down)
    rounds.concat(numbers).output("rounds", columns=["value"])
    by_parity = numbers.concat(extras).map(lambda number: (Parity(number % 2), number))
    totals = by_parity.accumulate_by_key(int, lambda total, number: total + number)
    totals.map(lambda pair: (pair[0] is Parity.ODD, pair[1])).output(
        "totals", columns=["odd", "total"]
    )
    columns = numbers.concat(extras).to_columns({"number": int})
    columns.group_by("number").aggregate(count="count").output("counts")
    return flow


class Countdown(NamedTuple):
    mode: str

    def interrupt(self):
        Path("numbers.csv").write_text("number\n1\n2\n3\n4\n5\n")
        with suppress(KeyboardInterrupt), self._start() as job:
            job.input("extras").send_epoch([10])
            job.probe("totals").wait(0)
            job.input("extras").send(11)
            wait_for(Path(os.environ[HOLD]).exists)
            time.sleep(1)
            raise KeyboardInterrupt

    def resume(self):
        with self._start() as job:
            assert (job.input("extras").epoch, job.input("extras").records) == (1, 2)
            job.input("extras").send(12)
        found = {}
        for name in EXPECTED:
            _, *rows = csv.reader(Path(f"{name}.csv").read_text().splitlines())
            found[name] = sorted(map(",".join, rows))
        return found, {name: sorted(rows) for name, rows in EXPECTED.items()}

    def _start(self):
        return ps.start(
            build(),
            {"numbers": "numbers.csv"},
            {name: f"{name}.csv" for name in EXPECTED},
            workers=2,
            epoch_size=2,
            checkpoint_dir="checkpoints",
            checkpoint_mode=self.mode,
            checkpoint_every=0.2,
        )
