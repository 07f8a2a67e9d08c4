"""The stored things that are no checkpoints: how each is made."""

import dataclasses
import datetime as dt
import enum
import json
import shutil
import uuid
from decimal import Decimal
from pathlib import Path

import pyarrow as pa

import pointstamp as ps
from pointstamp.io.kafka.offsets import Origin, Place
from pointstamp.io.kafka.sink import Transaction
from pointstamp.recovery import pickling
from pointstamp.streams.folder import StreamFolder
from pointstamp.streams.listing import add_consumer
from pointstamp.streams.spool import Spool
from pointstamp_checker import Explorer, check


class Colour(enum.Enum):
    RED = 1


@dataclasses.dataclass(frozen=True)
class Point:
    x: float
    name: str


KEYS = {
    "none": None,
    "true": True,
    "negative": -7,
    "huge": 10**30,
    "whole float": 3.0,
    "float": 0.1,
    "infinity": float("inf"),
    "decimal": Decimal("0.3"),
    "empty text": "",
    "text": "café ☕",
    "bytes": b"\x00\xff",
    "date": dt.date(2024, 2, 29),
    "time": dt.time(1, 2, 3),
    "naive": dt.datetime(2024, 2, 29, 1, 2, 3, 4),
    "zoned": dt.datetime(2024, 2, 29, tzinfo=dt.timezone(dt.timedelta(hours=2))),
    "duration": dt.timedelta(days=1, microseconds=5),
    "uuid": uuid.UUID(int=5),
    "empty tuple": (),
    "nested": (1, ("a", None), 2.5),
    "set": frozenset([1, "a"]),
    "enum": Colour.RED,
    "dataclass": Point(1.5, "a"),
}


def make_keys():
    places = {name: [ps.key_hash(key), ps.key_group(key)] for name, key in KEYS.items()}
    order = sorted(KEYS, key=lambda name: ps.total_order(KEYS[name]))
    Path("keys.json").write_text(json.dumps({"places": places, "order": order}, indent=1))


def make_schedules():
    explorer = Explorer("even-min", workers=2)
    explorer.take("feed 0 input(numbers)")
    explorer.crash(1)
    explorer.recover()
    explorer.finish()
    explorer.save("crash.json")
    options = {"seed": 1, "schedules": 200, "strategy": "random", "folder": "found"}
    report = check("even-min", mutant="notify-early", properties=["notification-safety"], **options)
    Path(report.violations[0].file).rename("mutant.json")
    shutil.rmtree("found")
    for path in Path().glob("*.json"):
        path.write_text(path.read_text().replace(str(Path.cwd()), "."))


def make_trace():
    inputs = {"numbers": [[7, 4], [19]]}
    ps.run("happy-numbers", inputs, workers=2, trace="plain.jsonl")
    ps.run("happy-numbers", inputs, workers=2, trace="saved.jsonl", checkpoint_dir="../checkpoints")


NOON = dt.datetime(2024, 1, 1, 12, tzinfo=dt.UTC)


def make_stream():
    """Its producer has ended, and its consumer has acknowledged one record of the three."""
    stream = Path("s").absolute()
    add_consumer(stream, "c")
    with ps.Injector(f"stream://{stream}?name=p") as injector:
        injector.send_batch(["taken"])
        injector.flush()
        injector.send_batch([ps.Record("key", 2.5, NOON)], watermark=NOON)
        injector.send_batch(pa.record_batch({"n": [7]}))
    first, *_ = Spool(stream / "producers" / "p")
    StreamFolder(stream).peer("consumer", "c").write_receipts(1, {"p": first.id})


def make_kafka():
    """What a checkpoint holds of a topic. The tests with a broker resume from these layouts."""
    origin = Origin("topic", "identity", starts=[3, 0], ends=None, epoch_seconds=1.0, time=5.0)
    Path("kind.txt").write_text(origin.as_kind())
    place = Place(offsets={0: 7, 1: 3}, runs=[(0, 7, 2), (1, 3, 4)], epoch=2)
    Path("position.pickle").write_bytes(pickling.dumps(tuple(ps.Position(place, 2, 3))))
    transaction = Transaction(topic_id="identity", group="g", before=9, keys=[None], values=[b"1"])
    Path("transaction.pickle").write_bytes(pickling.dumps(transaction))
