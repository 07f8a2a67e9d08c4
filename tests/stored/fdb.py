"""An FDb with every kind of index and an append, and a query's job in the middle of its work."""

import datetime as dt
import json
import os
import shutil
import threading
import time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import pointstamp as ps
from tests.stored.jobs.job import HOLD

INDICES = [
    "id=range",
    "at.stop=range",
    "trip=tag",
    "notes=text",
    "loc=location:lat,lon",
    "zone=area:lat,lon,radius=50",
]


def row(number):
    notes = ["Café Nord"] * (number % 3 == 0) + ["stop"] * (number % 2)
    place = {"lat": 41 + number / 100, "lon": -87 - number / 100}
    more = {
        "notes": notes,
        "fare": number / 4 if number % 5 else None,
        "at": {"stop": number * 7 % 60},
    }
    return {"id": number, "trip": "abc"[number % 7 % 3], **place, **more}


ROWS = list(map(row, range(60)))


def add(rows, **options):
    from pointstamp import warp  # It is in an extra.

    Path("rows.jsonl").write_text("".join(json.dumps(each) + "\n" for each in rows))
    warp.ingest("rows.jsonl", "db", **options)
    Path("rows.jsonl").unlink()


def make():
    sizes = {"shard_rows": 40, "row_group_rows": 2}
    add(ROWS[:40], indices=INDICES, shard_key="trip", column_sets={"words": ["notes"]}, **sizes)
    add(ROWS[40:], append=True)


NOON = dt.datetime(2024, 2, 29, 12)
SKETCHED = {
    "integer": [-1, 0, 2**40],
    "real": [0.1, 3.0, 1e300],
    "text": ["", "café", "'"],
    "raw": [b"", b"\xff", b"a"],
    "exact": [Decimal("0.30"), Decimal("1.00"), Decimal("-7.25")],
    "day": [dt.date(2024, 2, day) for day in (1, 2, 3)],
    "naive": [NOON.replace(microsecond=n) for n in range(3)],
    "zoned": [NOON.replace(hour=n, tzinfo=dt.UTC) for n in range(3)],
}
"""A sketch holds only hashes, so a later release must hash each type as this one does."""


def sketches_of_today():
    """A table of one row, with the sketch of each column."""
    from pointstamp import warp

    pq.write_table(pa.table(SKETCHED), "values.parquet")
    warp.ingest("values.parquet", "values")
    sketches = ", ".join(f"{name}: hll(array_agg(p.{name}))" for name in SKETCHED)
    with warp.Session({"values": "values"}, workers=1) as session:
        table = session.query(f'fdb("values").aggregate(p => {{{sketches}}})').table
    Path("values.parquet").unlink()
    shutil.rmtree("values")
    return table


def make_sketches():
    pq.write_table(sketches_of_today(), "sketches.parquet")


class Tasks(ps.Source):
    """The flow's own input, which stays open while the checkpoint is made."""

    replayable = True

    def __init__(self, tasks):
        self.tasks = tasks

    def read(self, context):
        yield self.tasks
        if HOLD in os.environ:
            threading.Event().wait()


def interrupt_query():
    add(ROWS, indices=["id=range"], shard_rows=20)
    Path("query.wfl").write_text(
        'fdb("db").aggregate(p => {trip: p.trip}, p => {n: count(), total: sum(p.id), '
        "mean: avg(p.id), middle: median(p.id), many: count_distinct(p.id)})"
    )
    with _start_query() as job:
        time.sleep(6)
        job.stop()
        job.wait()


def resume_query():
    with _start_query() as job:
        return job.wait()["result"][0]


def _start_query():
    from pointstamp.warp.flows import load

    flow = load(Path("query.wfl"), params={"db": "db"})
    (tasks,) = flow.samples["shards"]
    return ps.start(flow, {"shards": Tasks(tasks)}, workers=2, checkpoint_dir="checkpoints")
