"""Each release's keys, schedules, traces, streams, and Kafka and S3 progress."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pointstamp as ps
from pointstamp.io.kafka.offsets import Origin, merged
from pointstamp.io.kafka.sink import Transaction
from pointstamp.recovery import pickling
from pointstamp_checker import Explorer, replay
from pointstamp_checker.traces.interleaving import validate
from tests.stored import buckets
from tests.stored.archives import kept, label, unpack
from tests.stored.records import KEYS, NOON
from tests.streams.helpers import Consumer, peers


def each(name):
    return pytest.mark.parametrize("folder", kept(name), ids=label, indirect=True)


@pytest.fixture
def folder(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return unpack(request.param, tmp_path)


def with_version_999(path, old):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, old.replace("1", "999"), 1))
    return path


@each("keys")
def test_keys_have_the_hash_the_group_and_the_order_that_they_had(folder):
    stored = json.loads((folder / "keys.json").read_text())
    for name, place in stored["places"].items():
        assert [ps.key_hash(KEYS[name]), ps.key_group(KEYS[name])] == place, name
    assert sorted(stored["places"], key=lambda n: ps.total_order(KEYS[n])) == stored["order"]


@each("schedules")
def test_schedules_replay_step_for_step(folder):
    for name, is_violated in [("crash", False), ("mutant", True)]:
        outcome = replay(folder / f"{name}.json")
        assert (outcome.is_violated, outcome.is_stale) == (is_violated, False), outcome
    steps = json.loads((folder / "crash.json").read_text())["actions"]
    assert Explorer(folder / "crash.json").steps == len(steps)


@each("schedules")
def test_a_newer_schedule_is_refused(folder):
    with pytest.raises(ps.InputError, match="version 999"):
        replay(with_version_999(folder / "crash.json", '"version": 1'))


@each("traces")
def test_traces_are_valid(folder):
    for name in ("plain", "saved"):
        verdict = validate(folder / f"{name}.jsonl")
        assert verdict and verdict.steps > 20, verdict


@each("traces")
def test_a_newer_trace_is_refused(folder):
    verdict = validate(with_version_999(folder / "plain.jsonl", '"version":1'))
    assert verdict.verdict == "malformed" and "version 999" in verdict.reason


@each("stream")
def test_a_stream_is_read_and_added_to(folder):
    stream = folder / "s"
    assert peers(stream, "producers") == {"p": ("ended", 2)}
    with ps.Injector(f"stream://{stream}?name=p") as injector, Consumer(stream, "c") as consumer:
        assert injector.records == 3
        injector.send("new")
        assert consumer.take(3) == [ps.Record("key", 2.5, NOON), (7,), "new"]
    assert consumer.watermarks == [NOON]


@each("relay")
def test_a_newer_stream_is_refused(folder):
    with_version_999(folder / "streams" / "up" / "stream", "stream 1 ")
    with pytest.raises(ps.InputError, match=r"newer pointstamp.*version 999"):
        ps.Injector("stream://streams/up?name=late")


@each("kafka")
def test_kafka_progress_means_what_it_did(folder):
    origin = Origin.of_kind((folder / "kind.txt").read_text())
    assert (origin.topic_id, origin.starts, origin.epoch_seconds) == ("identity", [3, 0], 1)
    position = ps.Position(*pickling.loads((folder / "position.pickle").read_bytes(), "it"))
    # Three records were taken after the bookmark: two of partition 0, and one of partition 1.
    assert merged([position])["offsets"] == {0: 9, 1: 4}
    transaction = pickling.loads((folder / "transaction.pickle").read_bytes(), "it")
    assert transaction.keys() == Transaction.__annotations__.keys()


@each("s3")
def test_outputs_on_s3_go_on_from_their_pieces(folder):
    objects = buckets.resume()
    assert objects.pop("out.csv").split() == [b"n", b"1", b"2", b"3", b"4"]
    parts = {key: pq.ParquetFile(pa.py_buffer(data)).read() for key, data in objects.items()}
    assert {key: table["n"].to_pylist() for key, table in parts.items()} == {
        "parts.parquet/part-00000000.parquet": [1],
        "parts.parquet/part-00000001.parquet": [2, 3, 4],
    }
