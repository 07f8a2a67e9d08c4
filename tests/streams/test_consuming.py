"""What a consumer makes of its stream, and what it leaves behind there."""

import datetime
import time
from pathlib import Path
from random import Random

import pytest

import pointstamp as ps
from pointstamp.dataflow.flow import blueprint_of
from pointstamp.streams.spool import Spool
from tests.streams import flows
from tests.streams.helpers import Arrivals, Consumer, peers, until

WEAK = "stream://all/s?name=p&productions=weak"
BOUNDED = "stream://all/s?name=c&bounded=true"
STREAM = Path("all/s")


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reading(**options):
    flow = ps.Dataflow()
    events = flow.events("in", time="timestamp", **options)
    events.map(lambda record: record.value).output("out")
    events.watermarks().output("lows")
    return flow


def flat(epochs):
    return [record for epoch in sorted(epochs) for record in epochs[epoch]]


@pytest.mark.parametrize(("options", "late"), [({}, [3]), ({"delay": 0}, [2, 3])])
def test_the_producers_watermark_rules_unless_a_delay_is_given(options, late):
    with ps.Injector(WEAK) as injector:
        injector.send_batch([ps.Record(None, 1, 9), ps.Record(None, 2, 4)], watermark=5)
        injector.send(ps.Record(None, 3, 4))
    result = ps.run(reading(**options), {"in": BOUNDED})
    assert [record.value for record in flat(result["in.late"])] == late


def test_a_correction_is_not_late_downstream():
    flow = ps.Dataflow()
    events = flow.events("in", time=lambda at: at, allowance=100)
    events.key_by(lambda at: 0).window(ps.Tumbling(10)).count().publish("out")
    ps.run(flow, {"in": [[1], [50], [5], [200], [201]]}, {"out": WEAK})
    result = ps.run(reading(), {"in": BOUNDED})
    assert result["in.late"] == {}
    assert [window.value for window in flat(result["out"]) if window.start == 0] == [1, 2]


def test_nothing_that_is_published_is_behind_an_earlier_watermark_however_epochs_are_cut():
    random, flow, inputs = Random(0), ps.Dataflow(), {}
    times = [at + random.randrange(40) for at in range(0, 400, 5)]
    shapes = {"tumbling": ps.Tumbling(10), "sliding": ps.Sliding(20, 5), "session": ps.Session(4)}
    for size in (1, 2, 5):
        inputs[f"by {size}"] = [times[first : first + size] for first in range(0, len(times), size)]
        events = flow.events(f"by {size}", time=lambda at: at, allowance=25)
        for name, shape in shapes.items():
            events.key_by(lambda at: at % 2).window(shape).count().publish(f"{name} by {size}")
    result = ps.run(flow, inputs, workers=2)
    for output in blueprint_of(flow).published:
        low, corrections = -100, 0
        for _, items in sorted(result[output].items()):
            stamps = [each.timestamp for each in items if isinstance(each, ps.Record)]
            assert min(stamps, default=low) >= low, output
            corrections += sum(stamp < low + 25 for stamp in stamps)
            low = max([low, *(each.timestamp for each in items if isinstance(each, ps.Watermark))])
        assert corrections, output


def test_a_producer_with_a_backlog_is_never_idle(monkeypatch):
    def slowly(spool, last, after=Spool.after):
        time.sleep(0.05)
        return after(spool, last)[:1]

    monkeypatch.setattr(Spool, "after", slowly)
    for name, first in [("behind", 0), ("ahead", 100)]:
        with ps.Injector(f"stream://all/s?name={name}") as injector:
            for at in range(first, first + 4):
                injector.send_batch([ps.Record(None, at, at)], watermark=at)
    result = ps.run(reading(idle_after=0.001), {"in": BOUNDED})
    assert (len(flat(result["out"])), result["in.late"]) == (8, {})


def test_idleness_crosses_a_stream():
    flow, lows = ps.Dataflow(), Arrivals()
    flow.events("in", time=lambda at: at).publish("out")
    with (
        ps.start(flow, {}, {"out": WEAK}) as producer,
        ps.Injector("stream://all/s?name=q") as other,
        ps.start(reading(), {"in": "stream://all/s?name=c"}, {"lows": lows}) as consumer,
    ):
        other.watermark(50)
        producer.input("in").send_epoch([7])
        until(lambda: lows.records == [7])
        producer.input("in").send_epoch([ps.Idle()])
        until(lambda: lows.records == [7, 50])
        consumer.stop()


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        (ps.Record(None, 2, 1.5), "the record .*1.5"),
        (ps.Watermark(datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC)), "the watermark 2024"),
    ],
)
def test_what_does_not_fit_is_named_and_can_be_skipped(bad, named, caplog):
    with ps.Injector(WEAK) as injector:
        injector.send_batch([ps.Record(None, 1, 1), bad, ps.Record(None, 3, 3)])
        injector.send(ps.Record(None, 4, 4))
    with pytest.raises(ps.PointstampError, match=f"{named}.* from producer 'p'.*unfit=skip"):
        ps.run(reading(), {"in": BOUNDED}, checkpoint_dir="c")
    result = ps.run(reading(), {"in": f"{BOUNDED}&unfit=skip"}, checkpoint_dir="c")
    assert flat(result["out"]) == [1, 3, 4]
    assert "skips the" in caplog.text


@pytest.mark.parametrize("mark", [ps.Ended(), ps.FromPartition("other")])
def test_a_mark_about_partitions_is_not_sent(mark):
    with ps.Injector(WEAK) as injector:
        with pytest.raises(ps.InputError, match="only Watermark and Idle"):
            injector.send_batch([mark, 1])
        assert injector.records == 0


def test_a_record_that_does_not_fit_the_columns_can_be_skipped():
    with ps.Injector(WEAK) as injector:
        injector.send_batch([(1,), ("two",), (3,)])
    flow = ps.Dataflow()
    flow.input("in", {"n": int}).output("out")
    assert ps.run(flow, {"in": f"{BOUNDED}&unfit=skip"})["out"] == {0: [(1,), (3,)]}


def test_nothing_is_kept_for_a_finished_job_that_had_no_name():
    with Consumer(STREAM, "live") as live:
        with ps.Injector(WEAK) as injector:
            injector.send(1)
        for expected in ({0: [1]}, {}):
            inputs = {"in": "stream://all/s?bounded=true"}
            assert ps.run(flows.relay(), inputs, checkpoint_dir="c")["out"] == expected
            assert list(peers(STREAM, "consumers")) == ["live"]
        with ps.Injector(WEAK) as injector:
            injector.send(2)
        assert live.take(2) == [1, 2]
        until(lambda: live.poll().commit() and not list(STREAM.glob("producers/p/segment-*")))


@pytest.mark.parametrize("output", ["out.csv", "out.parquet", "parts/"])
def test_without_checkpoints_an_endless_stream_does_not_go_to_a_file(output):
    with pytest.raises(ps.InputError, match="would replace output 'out'"):
        ps.run(flows.relay(), {"in": "stream://all/s?name=c"}, {"out": output})


def test_without_checkpoints_records_for_a_file_are_acknowledged_once_it_is_whole():
    with ps.Injector("stream://all/s?name=p") as injector:
        injector.send(1)
        with ps.start(flows.relay(), {"in": BOUNDED}, {"out": "out.jsonl"}) as job:
            assert job.probe("out").wait(0, timeout=60)
            job.stop()
    assert peers(STREAM, "consumers") == {"c": ("down", 1)}
    ps.run(flows.relay(), {"in": BOUNDED}, {"out": "out.jsonl"})
    assert Path("out.jsonl").read_text() == "1\n"
    assert peers(STREAM, "consumers") == {"c": ("down", 0)}


def test_what_is_published_does_not_go_to_a_file():
    with pytest.raises(ps.InputError, match="Bind it to a stream:// URL"):
        ps.run(flows.republishing(), {"in": [[]]}, {"out": "out.jsonl"})
    assert not Path("out.jsonl").exists()
