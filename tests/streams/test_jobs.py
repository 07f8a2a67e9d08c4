"""Streams between jobs that this process supervises."""

import datetime
import threading

import pyarrow as pa
import pytest
from click.testing import CliRunner

import pointstamp as ps
from pointstamp.cli.main import main
from tests.streams import flows
from tests.streams.helpers import Arrivals, Consumer, command, peers, until


def test_epochs_cross_and_a_finished_job_sends_nothing_again(tmp_path):
    url, epochs = f"stream://{tmp_path}/s", [[1, 2, 3], [], [4]]
    for _ in range(2):
        ps.run(
            flows.relay(), {"in": epochs}, {"out": url}, workers=2, checkpoint_dir=tmp_path / "a"
        )
    result = ps.run(flows.relay(), {"in": f"{url}?bounded=true"}, checkpoint_dir=tmp_path / "b")
    assert {epoch: sorted(each) for epoch, each in result["out"].items()} == {0: [1, 2, 3], 1: [4]}
    assert list(tmp_path.glob("s/producers/*/segment-*")) == []

    (name,) = peers(tmp_path / "s", "producers")
    command("remove", tmp_path / "s", "--producer", name)
    with pytest.raises(ps.CheckpointError, match="has been removed"):
        ps.run(flows.relay(), {"in": epochs}, {"out": url}, checkpoint_dir=tmp_path / "a")


def test_columns_cross(tmp_path):
    with ps.Injector(f"stream://{tmp_path}/s?name=p") as injector:
        injector.send_batch(pa.record_batch({"word": ["a", "b"], "n": [1, 2]}))
    flow = ps.Dataflow()
    flow.input("in", columns={"n": int}).output("out")
    result = ps.run(flow, {"in": f"stream://{tmp_path}/s?name=c&bounded=true"})
    assert result["out"] == {0: [(1,), (2,)]}


@pytest.mark.parametrize(
    ("inputs", "outputs", "cause"),
    [
        ([[1]], "stream://{}/s?name=p", "Give --checkpoint-dir, or add productions=weak"),
        ([[1]], "stream://{}/s?productions=weak", "name=NAME"),
        ("stream://{}/s", "-", "name=NAME"),
    ],
)
def test_what_a_job_without_checkpoints_cannot_do(tmp_path, inputs, outputs, cause):
    inputs = inputs.format(tmp_path) if isinstance(inputs, str) else inputs
    with pytest.raises(ps.InputError, match=cause):
        ps.run(flows.relay(), {"in": inputs}, {"out": outputs.format(tmp_path)})


def test_a_weak_link_acknowledges_once_downstream_has_or_its_stragglers_are_safe(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("pointstamp.streams.sender.STRAGGLER_SECONDS", 600)
    ends = (
        {"in": f"stream://{tmp_path}/ab?name=b"},
        {"out": f"stream://{tmp_path}/bc?name=b&productions=weak"},
    )
    with (
        ps.Injector(f"stream://{tmp_path}/ab?name=a") as a,
        Consumer(tmp_path / "bc", "c") as c,
        ps.start(flows.tripling(), *ends) as b,
    ):
        a.send(1)
        assert c.take(1) == [3]
        threading.Event().wait(0.3)
        assert peers(tmp_path / "ab", "consumers") == {"b": ("up", 1)}
        until(lambda: c.poll().commit() and peers(tmp_path / "ab", "consumers")["b"][1] == 0)
        assert list(tmp_path.glob("bc/producers/b/segment-*")) == []

        monkeypatch.setattr("pointstamp.streams.sender.STRAGGLER_SECONDS", 0.05)
        a.send(2)
        until(lambda: peers(tmp_path / "ab", "consumers")["b"][1] == 0)
        assert peers(tmp_path / "bc", "consumers") == {"c": ("up", 1)}
        b.stop()


def test_an_idle_job_fails_when_its_producer_is_taken_over(tmp_path):
    url = f"stream://{tmp_path}/s?name=p&productions=weak"
    job = ps.start(flows.relay(), {}, {"out": url})
    with ps.Injector(url), pytest.raises(ps.JobError, match="newer run"):
        job.wait(30)


def test_a_job_with_a_full_backlog_can_be_stopped_and_loses_nothing(tmp_path, caplog):
    url, epochs = f"stream://{tmp_path}/s?backlog=0.00001", [[1], [2]]
    with ps.start(flows.relay(), {}, {"out": url}, checkpoint_dir=tmp_path / "a") as job:
        job.input("in").send_epoch(epochs[0])
        until(lambda: [*peers(tmp_path / "s", "producers").values()] == [("up", 1)])
        job.input("in").send_epoch(epochs[1])
        until(lambda: "waits for the stream's first consumer" in caplog.text)
        job.stop()
    with Consumer(tmp_path / "s", "c") as consumer:
        assert consumer.take(2) == [1, 2]


def test_the_watermark_is_the_slowest_producers_and_crosses_two_streams(tmp_path):
    def at(second):
        return datetime.datetime(2024, 1, 1, 0, 0, second, tzinfo=datetime.UTC)

    middle, last = ps.Dataflow(), ps.Dataflow()
    events = middle.events("in", time="timestamp", delay=None, allowance="0s")
    events.map(lambda record: record.value.upper()).publish("out")
    events = last.events("in", time="timestamp", delay=None, allowance="0s")
    events.output("records")
    events.watermarks().output("lows")
    records, lows, late = Arrivals(), Arrivals(), Arrivals()
    first, second = f"stream://{tmp_path}/first", f"stream://{tmp_path}/second"
    with (
        ps.start(
            middle,
            {"in": f"{first}?producers=east,west"},
            {"out": second, "in.late": late},
            workers=2,
            checkpoint_dir=tmp_path / "middle",
        ) as middle_job,
        ps.start(last, {"in": f"{second}?name=c"}, {"records": records, "lows": lows}) as last_job,
        ps.Injector(f"{first}?name=east") as east,
    ):
        east.send_batch([ps.Record(None, "a", at(5))], watermark=at(30))
        until(lambda: records.records)
        with ps.Injector(f"{first}?name=west") as west:
            west.send_batch([ps.Record(None, "b", at(7))], watermark=at(10))
            until(lambda: lows.records)
            west.send(ps.Record(None, "late", at(9)))
        until(lambda: len(lows.records) == 2 and late.records)
        assert lows.records == [at(10), at(30)]

        # A producer that comes back after its end is waited for again.
        with ps.Injector(f"{first}?name=west") as west:
            west.send_batch([ps.Record(None, "c", at(40))], watermark=at(35))
            until(lambda: len(records.records) == 3)
            east.watermark(at(50))
            until(lambda: len(lows.records) == 3)
            assert lows.records[-1] == at(35)
        middle_job.stop()
        last_job.stop()
    assert records.records == [(None, "A", at(5)), (None, "B", at(7)), (None, "C", at(40))]
    assert late.records == [(None, "late", at(9))]


def test_objects_that_manifests_carry_survive_a_move_of_keys_and_a_rescale(tmp_path):
    url, folder = f"stream://{tmp_path}/s", tmp_path / "a"
    numbers = list(range(20))
    with Consumer(tmp_path / "s", "c") as consumer:
        with ps.start(flows.numbering(), {}, {"out": url}, workers=2, checkpoint_dir=folder) as job:
            job.input("in").send_epoch(numbers)
            consumer.take(20)
            assert job.move(0, 1023, to=1).groups
            job.input("in").send_epoch(numbers)
            consumer.take(40)
            job.stop()
        assert list(folder.glob("object-*")) == []
        assert CliRunner().invoke(main, ["checkpoints", str(folder)]).exit_code == 0
        with ps.start(flows.numbering(), {}, {"out": url}, checkpoint_dir=folder) as job:
            job.input("in").send_epoch(numbers)
            job.input("in").close()
        assert sorted(consumer.take(60)) == [(n, times) for n in numbers for times in (1, 2, 3)]
