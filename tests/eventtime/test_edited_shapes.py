"""State is refused by an operator of another shape, and still serves the one that saved it."""

from datetime import UTC, datetime

import pytest

import pointstamp as ps
from pointstamp.errors import CheckpointError
from tests.eventtime.helpers import everything


class Echo(ps.Computation):
    def __init__(self, in_order):
        self.in_order = in_order

    def on_record(self, record):
        self.produce(record.value)


def flow_of(operator, at=int, **options):
    flow = ps.Dataflow()
    events = flow.events("in", {"key": str, "at": at}, time="at", **options)
    operator(events.key_by("key"), events.map(tuple).key_by(lambda row: row[0])).output("out")
    return flow


def aggregating(kind, how="sum", **options):
    return flow_of(lambda keyed, _: keyed.window(kind).aggregate(n=("at", how)), **options)


def folding(kind, on_rows):
    return flow_of(lambda *keyed: keyed[on_rows].window(kind).count())


def send_and_stop(flow, folder, records, **options):
    with ps.start(flow, checkpoint_dir=folder, checkpoint_every=0.05, **options) as job:
        job.input("in").send_epoch(records)
        assert job.probe("out").wait(0, timeout=60)
        job.stop()
        job.wait()


def resume(flow, folder, **options):
    with ps.start(flow, checkpoint_dir=folder, **options) as job:
        return everything(job.close()["out"])


@pytest.mark.parametrize("mode", ["snapshot", "log"])
def test_the_earlier_settings_still_resume_after_each_refusal(tmp_path, mode):
    ten = ps.Tumbling(10)
    send_and_stop(aggregating(ten), tmp_path, [("a", 12), ("a", 19)], checkpoint_mode=mode)
    edits = {
        "tumbling windows of 5": aggregating(ps.Tumbling(5)),
        "sessions with a gap of 10": aggregating(ps.Session(10)),
        "an allowance of 3": aggregating(ten, allowance=3),
        r"max\(at\)": aggregating(ten, "max"),
    }
    for workers, (change, flow) in enumerate(edits.items()):
        with pytest.raises(CheckpointError, match=f"windows of 10, and cannot serve .*{change}"):
            resume(flow, tmp_path, checkpoint_mode=mode, workers=1 + workers % 2)
    assert resume(aggregating(ten, delay=4), tmp_path) == [("a", 10, 20, 31)]


EDITS = {
    "a fold of rows": lambda edited: folding(ps.Count(3 + edited), on_rows=True),
    "a fold of columns": lambda edited: folding(ps.Sliding(10, 2 + edited), on_rows=False),
    "an interval join": lambda edited: flow_of(lambda a, b: a.interval_join(b, 0, 5 + edited)),
    "a join with a table": lambda edited: flow_of(
        lambda a, b: a.join_table(b, expire_after=5 + edited)
    ),
    "a computation": lambda edited: flow_of(lambda keyed, _: keyed.compute(Echo(not edited))),
}


@pytest.mark.parametrize("what", EDITS)
def test_each_kind_of_operator_knows_its_shape(tmp_path, what):
    send_and_stop(EDITS[what](False), tmp_path, [("a", 1)])
    with pytest.raises(CheckpointError, match=f"its state is for {what}"):
        resume(EDITS[what](True), tmp_path)


def test_a_watermark_of_dates_is_not_taken_for_an_integer(tmp_path):
    def echo(keyed, _):
        return keyed.compute(Echo(True))

    send_and_stop(flow_of(echo, at=datetime), tmp_path, [("a", datetime(2024, 1, 1, tzinfo=UTC))])
    with pytest.raises(CheckpointError, match="for times that are dates, and cannot serve"):
        resume(flow_of(echo), tmp_path)
