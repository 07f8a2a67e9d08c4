"""A topic as an input with event time."""

import json
import numbers
import signal
from random import Random

import pytest

import pointstamp as ps
from tests.intake.jobs import everything, judging, late_among, showing, watched
from tests.recovery.processes import Process, until

flow = judging()


def test_records_have_kafkas_partitions_and_offsets(broker):
    topic = broker.topic(partitions=3)
    topic.put([10, 11, 12], partition=0)
    topic.drop_before(1)
    topic.put([20], partition=1)
    items = everything(ps.run(showing(), {"in": topic.url("bounded=true")}, workers=2)["out"])
    assert sorted(i for i in items if type(i[0]) is int) == [(0, 1, 11), (0, 2, 12), (1, 0, 20)]
    assert sorted(item[1:] for item in items if item[0] == "Ended") == [(0, 3), (1, 1), (2, 0)]


@pytest.mark.parametrize("workers", [1, 2])
def test_the_watermark_waits_for_an_empty_partition_until_it_is_idle(broker, workers):
    topic = broker.topic(partitions=2)
    topic.put([1, 5, 12], partition=0)
    with watched(flow, {"in": topic.url()}, workers=workers) as (_, seen):
        until(lambda: len(seen["kept"]) == 3)
        topic.put([3], partition=1)
        until(lambda: seen["watermarks"] == [3])
    topic.grow(3)
    with watched(judging(idle_after=0.5), {"in": topic.url()}, workers=workers) as (_, seen):
        until(lambda: seen["watermarks"][-1:] == [12])


def test_kills_and_other_worker_counts_change_nothing(broker):
    source, kept, late = broker.topic(partitions=3), broker.topic(), broker.topic()
    random, partitions = Random(0), [[], [], []]
    command = ["-m", "pointstamp", "run", f"{__name__}:flow", f"--input=in={source.url()}"]
    command += [f"--output=kept={kept.url()}", f"--output=late={late.url()}"]
    command += ["--checkpoint-dir=checkpoints", "--checkpoint-every=0.1"]

    def feed():
        for partition, times in enumerate(partitions):
            more = [len(times) + row + random.randrange(4) for row in range(300)]
            source.put(more, partition=partition)
            times += more

    for workers in 2, 3, 1:
        feed()
        job, total = Process([*command, f"--workers={workers}"]), sum(map(len, partitions))
        try:
            job.until(lambda total=total: len(kept.numbers()) + len(late.numbers()) >= total)
            if workers > 1:
                feed()
        finally:
            job.signal_all(signal.SIGKILL)
        job.wait()
    expected = sorted(at for times in partitions for at in late_among(times))
    assert sorted(late.numbers()) == expected
    assert sorted(kept.numbers() + expected) == sorted(at for times in partitions for at in times)


def test_columns_of_open_types_are_filled_and_a_bad_message_is_placed(broker):
    topic = broker.topic()
    values = [
        {"at": 5, "value": 1.5},
        {"at": 4, "value": 2, "more": True},
        {"at": None, "value": 1},
    ]
    topic.put(map(json.dumps, values), key=b"k")
    typed = ps.Dataflow()
    columns = {"key": object, "at": int, "value": numbers.Real}
    typed.events("in", columns, time="at", late_as_read=True).values().output("kept")
    with pytest.raises(ps.InputError, match=r"partition 0, offset 2: .*'at' is empty"):
        ps.run(typed, {"in": topic.url("bounded=true&fields=key,value")})
    result = ps.run(typed, {"in": topic.url("bounded=true&fields=key,value&skip=0:2")})
    assert everything(result["kept"]) == [("k", 5, 1.5)]
    assert everything(result["in.late"]) == [("k", values[1])]


def test_a_partition_from_the_records_is_refused(broker):
    with pytest.raises(ps.InputError, match="in no common order"):
        ps.run(judging(partition=abs), {"in": broker.topic().url()})


def test_a_partition_with_a_backlog_is_never_idle(broker):
    topic = broker.topic(partitions=4)
    for partition in range(4):
        topic.put(list(range(6000)), partition=partition)
    assert all(int(message.value()) == message.offset() for message in topic.messages())
    result = ps.run(judging(idle_after=0.001), {"in": topic.url("bounded=true")})
    assert (result.records_by_output["kept"], result.records_by_output["late"]) == (24_000, 0)
