"""The job that is soaked. Its keys come and go, so what it must remember is bounded."""

import json
import os
import sys
from pathlib import Path

import pyarrow as pa

import pointstamp as ps

DELAY, WINDOW, GAP, EVERY = 200, 5_000, 3_000, 50
_leaked = []


class Visit(ps.Computation):
    """Sums a user's amounts, until the user has been away for a `GAP`."""

    def on_record(self, record):
        self.state = (self.state or 0) + record.value[3]
        self.set_timer("away", record.timestamp + GAP)

    def on_timer(self, timer):
        self.produce((timer.key, timer.timestamp, self.state))
        self.state = None


def divide(numbers):
    """A round of the loop that finds an amount's first digit."""
    numbers = numbers.exchange(lambda pair: pair[1])
    longer, done = numbers.partition(2, lambda pair: pair[1] < 10)
    return longer.map(lambda pair: (pair[0], pair[1] // 10)), done


def note_holdings(sale):
    """Only a worker itself can count these. Unlike its resident memory, they do not wander."""
    holdings = {
        "Python objects": sys.getallocatedblocks(),
        "Arrow KiB": pa.total_allocated_bytes() / 1024,
    }
    unfinished = Path("holdings", f"{os.getpid()}.tmp")
    unfinished.write_text(json.dumps(holdings))
    unfinished.replace(unfinished.with_suffix(".json"))


def lose_memory_and_a_descriptor(pair):
    _leaked.append(([object() for _ in range(1000)], os.open(os.devnull, os.O_RDONLY)))
    return pair


def build(leak: bool = False):
    flow = ps.Dataflow()
    columns = {"number": int, "user": int, "at": int, "amount": int}
    sales = flow.events("sales", columns, time="at", delay=DELAY)

    by_user = sales.key_by("user")
    windows = by_user.window(ps.Tumbling(WINDOW))
    windows.aggregate(sales="count", total=("amount", "sum")).output("windows")
    by_user.compute(Visit).values().output("visits", columns=["user", "end", "total"])

    chosen = sales.values().filter(lambda sale: sale[0] % EVERY == 0).inspect(note_holdings)
    digits = chosen.map(lambda sale: (sale[0], sale[3])).iterate(divide, name="digits")
    if leak:
        digits = digits.map(lose_memory_and_a_descriptor)
    digits.output("digits", columns=["number", "digit"])
    return flow
