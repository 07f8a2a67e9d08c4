import json
import os
import time
from collections import Counter
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import pytest

import pointstamp as ps
from tests.kafka.jobs import copy_flow, read, records_of, started
from tests.recovery.processes import until


def await_more_epochs(job, more):
    probe = job.probe("out")
    current = next(epoch for epoch in count() if not probe.passed(epoch))
    until(lambda: probe.passed(current + more))


def test_partitions_are_shared_among_workers_and_each_keeps_its_order(broker):
    topic = broker.topic(partitions=3)
    topic.put(range(30_000))
    flow = ps.Dataflow()
    flow.input("in").map(lambda record: (*record, os.getpid())).output("out")
    url = topic.url("bounded=true&fields=partition,offset,value")
    [(epoch, records)] = ps.run(flow, {"in": url}, workers=2)["out"].items()
    assert epoch == 0
    for partition in range(3):
        own = [(offset, value) for p, offset, value, _ in records if p == partition]
        assert own == list(enumerate(range(partition, 30_000, 3)))
    assert sorted(Counter(process for *_, process in records).values()) == [10_000, 20_000]


def test_json_is_read_as_in_json_lines_however_it_is_laid_out(broker):
    topic = broker.topic()
    topic.put([json.dumps({"a": "é\n"}, indent=2), "[1,\r\n2]", '"x\u2028y"', " 7 ", None])
    assert read(topic) == [{"a": "é\n"}, (1, 2), "x\u2028y", 7, None]


def test_text_and_bytes_come_with_keys_timestamps_and_headers(broker):
    topic = broker.topic()
    topic.put(["a\nb", b""], key="é", timestamp=1_700_000_000_123, headers=[("h", b"\xff")])
    topic.put([None], timestamp=5)
    assert read(topic, "format=text&fields=key,value,timestamp,headers") == [
        ("é", "a\nb", 1_700_000_000_123, [("h", b"\xff")]),
        ("é", "", 1_700_000_000_123, [("h", b"\xff")]),
        (None, None, 5, []),
    ]
    assert read(topic, "format=bytes&key_format=bytes&fields=value,key") == [
        (b"a\nb", "é".encode()),
        (b"", "é".encode()),
        (None, None),
    ]


def test_the_value_fills_the_declared_columns_that_other_fields_leave(broker):
    topic = broker.topic()
    topic.put(['{"y": "b", "x": 1, "z": 0}', '[2, "c"]', None], key="42", timestamp=1500)
    columns = {"id": int, "x": int, "y": str, "at": datetime}
    at = datetime(1970, 1, 1, 0, 0, 1, 500_000, UTC)
    assert read(topic, "fields=key,value,timestamp", columns) == [
        (42, 1, "b", at),
        (42, 2, "c", at),
        (42, None, None, at),
    ]


def test_a_bounded_input_has_what_was_committed_at_its_start(broker):
    topic = broker.topic()
    topic.in_transaction([1, 2]).commit_transaction()
    topic.in_transaction([-1]).abort_transaction()
    topic.put([3])
    topic.in_transaction([-2]).abort_transaction()
    until(lambda: topic.numbers() == [1, 2, 3])
    still_open = topic.in_transaction([4])
    with ps.start(copy_flow(), {"in": topic.url("bounded=true")}) as job:
        still_open.commit_transaction()
        topic.put([5])
        assert job.wait()["out"] == {0: [1, 2, 3]}


def test_an_endless_input_advances_when_quiet_and_takes_up_new_partitions(broker):
    topic = broker.topic()
    topic.put([-1])
    with started(topic.url("start=latest&epoch_seconds=0.05"), workers=2) as (job, seen):
        topic.put([1])
        until(lambda: seen == [1])
        topic.grow(3)
        topic.put([2, 3, 4])
        until(lambda: sorted(seen) == [1, 2, 3, 4])
        await_more_epochs(job, 3)


def test_a_job_resumes_on_other_workers_and_with_partitions_added_meanwhile(broker):
    topic = broker.topic(partitions=2)
    url, everything = topic.url("epoch_seconds=0.05"), []
    for turn, workers in enumerate([2, 3, 1]):
        topic.grow(3 + turn)
        topic.put(range(100 * turn, 100 * turn + 100))
        with started(url, workers=workers, checkpoint_dir="c", checkpoint_every=0.05) as (_, seen):
            until(lambda: len(seen) >= 100)
        everything += seen
    assert sorted(everything) == list(range(300))


def test_a_bounded_job_that_stops_within_a_batch_resumes_there_on_other_workers(broker):
    topic = broker.topic(partitions=2)
    topic.put(range(4000), partition=0)
    topic.put([4000], partition=1)
    path = Path("out.txt")

    def start(workers, pause):
        flow = ps.Dataflow()
        flow.input("in").map(lambda n: time.sleep(pause) or n).output("out")
        bindings = {"in": topic.url("bounded=true")}, {"out": path}
        return ps.start(flow, *bindings, workers=workers, checkpoint_dir="c", checkpoint_every=0.05)

    def numbers():
        return sorted(map(int, path.read_text().split())) if path.exists() else []

    job = start(workers=2, pause=0.002)
    until(lambda: len(numbers()) > 1)
    job.stop()
    assert len(numbers()) < 4000
    topic.put([-1, -2])
    start(workers=3, pause=0).wait()
    assert numbers() == list(range(4001))


def test_a_message_that_cannot_be_decoded_is_named_and_can_be_skipped(broker):
    topic = broker.topic()
    topic.put([1, 2, "{oops", 3])
    with pytest.raises(ps.InputError, match=r"partition 0, offset 2: not one JSON.*add 0:2 to"):
        read(topic, checkpoint_dir="c")
    assert read(topic, "skip=0:2", checkpoint_dir="c") == [1, 2, 3]


@pytest.mark.parametrize(
    ("value", "options", "columns", "cause"),
    [
        (b"", "", None, "the value is blank"),
        (b"1\n2", "", None, "not one JSON value"),
        (b'"a\nb"', "", None, "not one JSON value"),
        (b'"\xff"', "", None, "not UTF-8"),
        (b"\xff", "format=text", None, "not UTF-8 .format=bytes"),
        (b'{"m": 1}', "", {"n": int}, "no key 'n'"),
        (b"x", "format=text", {"n": int}, "column 'n' holds 'x'"),
    ],
)
def test_each_kind_of_bad_message_is_blamed(broker, value, options, columns, cause):
    topic = broker.topic()
    topic.put([1, value, 3])
    with pytest.raises(ps.InputError, match=f"offset 1: .*{cause}"):
        records_of(topic, options, columns)


def test_a_message_too_large_for_the_client_is_an_error_and_not_a_stall(broker):
    topic = broker.topic()
    topic.put([b"1" * 50_000])
    small = "message.max.bytes=1000&fetch.max.bytes=1000&receive.message.max.bytes=20000"
    with pytest.raises(ps.InputError, match=r"too large.*receive.message.max.bytes"):
        records_of(topic, f"format=text&{small}")


def test_the_plain_consumer_sees_what_retention_has_left(broker):
    topic = broker.topic()
    topic.put([1, 2, 3])
    topic.drop_before(1)
    assert topic.numbers() == [2, 3]


def test_messages_with_old_timestamps_expire_only_where_a_test_asks_for_that(broker):
    lasting, expiring = broker.topic(), broker.topic(config={"retention.ms": "60000"})
    lasting.put([1], timestamp=5)
    # Twice, so that one whole round of the broker's retention has seen the other topic.
    for _ in range(2):
        expiring.put([2], timestamp=5)
        until(lambda: not expiring.values())
    assert read(lasting) == [1]


def test_offsets_lost_to_retention_stop_the_job_until_it_is_told_to_go_on(broker):
    topic = broker.topic()
    topic.in_transaction([0]).commit_transaction()
    options = {"checkpoint_dir": "c", "checkpoint_every": 0.05}
    with started(topic.url("epoch_seconds=0.05"), **options) as (job, seen):
        until(lambda: seen == [0])
        await_more_epochs(job, 8)
    topic.put([2, 3, 4])
    topic.drop_before(4)
    # Offset 1 was the transaction's marker, which is no loss.
    with pytest.raises(ps.InputError, match="offsets 2 to 3 of partition 0 were deleted unread"):
        ps.run(copy_flow(), {"in": topic.url("epoch_seconds=0.05")}, **options)
    with started(topic.url("epoch_seconds=0.05&skip_lost=true"), **options) as (_, seen):
        until(lambda: seen == [4])


def test_a_topic_that_is_made_again_is_refused_while_running_and_on_resuming(broker):
    topic = broker.topic()
    topic.put([1])
    url = topic.url("epoch_seconds=0.05")
    job = ps.start(copy_flow(), {"in": url}, checkpoint_dir="c", checkpoint_every=0.05)
    seen = []
    job.subscribe("out", lambda epoch, records: seen.extend(records))
    until(lambda: seen)
    topic.delete()
    topic.create()
    topic.put([-1, -2, -3])
    with pytest.raises(ps.InputError, match="deleted and made again while the job ran"):
        job.wait()
    assert seen == [1]
    with pytest.raises(ps.CheckpointError, match="deleted and made again since the job began"):
        ps.run(copy_flow(), {"in": url}, checkpoint_dir="c")


def test_a_checkpoint_is_refused_for_another_topic_or_other_epochs(broker):
    topic = broker.topic()
    assert read(topic, checkpoint_dir="c") == []
    for url, cause in [
        (broker.topic().url("bounded=true"), f"has been reading the topic '{topic.name}'"),
        (topic.url(), "began with bounded=true"),
        (topic.url("bounded=true&epoch_seconds=2"), "began with epoch_seconds=None"),
    ]:
        with pytest.raises(ps.CheckpointError, match=cause):
            ps.run(copy_flow(), {"in": url}, checkpoint_dir="c")
