"""A job that follows a log and a durable stream, and relays the stream to another."""

from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa

import pointstamp as ps
from tests.stored.jobs.job import wait_for

NOON = datetime(2024, 1, 1, 12, tzinfo=UTC)
RECORD = ps.Record("key", 2.5, NOON)


def interrupt():
    Path("in.log").write_text("one\ntwo\n")
    with _start() as job:
        with ps.Injector("stream://streams/up?name=early") as injector:
            injector.send_batch([RECORD], watermark=NOON)
            injector.send_batch(pa.record_batch({"n": [7]}))
        job.probe("down").wait(1)
        wait_for(lambda: Path("lines.txt").read_text().endswith("two\n"))
        job.stop()
        job.wait()
    # The consumer is away, so this waits for it in the spool.
    injector = ps.Injector("stream://streams/up?name=late")
    injector.send_batch([RECORD._replace(value=3.5)], watermark=NOON)
    injector.send_batch(pa.record_batch({"n": [8]}))
    injector.close(end=False)


def resume():
    with Path("in.log").open("a") as log:
        log.write("three\n")
    found = []
    reader = ps.Dataflow()
    reader.input("all").output("all")
    with (
        ps.Injector("stream://streams/up?name=late") as injector,
        _start() as relay,
        ps.start(reader, {"all": "stream://streams/down?name=reader"}) as job,
    ):
        assert injector.records == 2
        injector.send("new")
        job.subscribe("all", lambda epoch, records: found.extend(records))
        expected = [RECORD, (7,), RECORD._replace(value=3.5), (8,)]
        expected.append("new")
        wait_for(lambda: len(found) >= len(expected))
        wait_for(lambda: Path("lines.txt").read_text().endswith("three\n"))
        relay.stop()
        job.stop()
    found += Path("lines.txt").read_text().split()
    expected += ["one", "two", "three"]
    return sorted(map(repr, found)), sorted(map(repr, expected))


def _start():
    flow = ps.Dataflow()
    flow.input("log").output("lines")
    flow.input("up").output("down")
    inputs = {"log": ps.File("in.log", follow=True), "up": "stream://streams/up?name=relay"}
    outputs = {"lines": "lines.txt", "down": "stream://streams/down?name=relay"}
    return ps.start(flow, inputs, outputs, checkpoint_dir="checkpoints", checkpoint_every=0.05)
