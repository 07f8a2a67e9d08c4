"""A flow in a script, whose classes a checkpoint stores by value."""

import os
import time
from enum import Enum
from pathlib import Path

import pointstamp as ps


class Parity(Enum):
    EVEN = 0
    ODD = 1


class Hold(ps.Vertex):
    """While the checkpoint is made, epoch 1 goes round for ever."""

    def on_recv(self, port, row, when):
        is_held = "POINTSTAMP_TEST_HOLD" in os.environ and when.epoch == 1
        if is_held:
            Path(os.environ["POINTSTAMP_TEST_HOLD"]).touch()
            time.sleep(0.001)
        self.send_by(0 if is_held else 1, row, when)


flow = ps.Dataflow()
names = ("csv", "glob", "zipped", "parquet", "listed", "sent")
first, *others = (flow.input(name, {"n": int}) for name in names)
rows = first.concat(*others).iterate(lambda rows: rows.apply(Hold, outputs=2))
for name in ("csv", "zipped", "parquet", "parts", "sql"):
    rows.output(name, columns=["n"])
totals = rows.map(lambda row: (Parity(row[0] % 2), row[0])).accumulate_by_key(int, int.__add__)
totals.map(lambda pair: (pair[0].name, pair[1])).output("totals", columns=["parity", "total"])
