import time

import pytest

import pointstamp as ps
from pointstamp_checker import check, replay
from pointstamp_checker.suite import timed
from tests.checker import flows


def ticks(sample):
    flow = ps.Dataflow()
    flow.events("ticks", time=int, sample=sample).output("kept")
    return flow


def test_the_property_is_listed_only_where_there_is_event_time():
    assert "low-watermark" not in check(flows.least, seed=0, schedules=3).properties
    assert check(ticks([[2, 1]]), seed=0, schedules=3).properties["low-watermark"] == "sampled"
    chosen = check(ticks([[2, 1]]), seed=0, schedules=3, properties="termination")
    assert list(chosen.properties) == ["termination"]


@pytest.mark.parametrize(("records", "holds"), [([3, 1], True), ([1, 2, 3], False)])
def test_records_may_be_expected_in_whichever_epochs(records, holds):
    flow = ticks([[1], [3, 2]])
    flow.expect("kept", {None: records})
    assert bool(check(flow, seed=0, schedules=3)) == holds


def test_the_oracle_of_timers_agrees_with_a_worked_example():
    (fired,) = timed.expected(timed.timers, timed.timers().samples)["fired"].values()
    assert sorted(at for _, at, _ in fired) == [4, 5, 8, 22, 23, 26]


def test_a_violation_with_marks_in_its_input_replays():
    flow = f"{timed.__name__}:alarms"
    report = check(flow, seed=0, schedules=3, mutant="hold-is-ignored")
    (violation,) = report.violations
    assert violation.property == "low-watermark"
    assert replay(violation.file).is_violated


class Tallying(ps.Computation):
    total = 0

    def on_record(self, record):
        self.total += 1
        self.produce(self.total)


class Stamping(ps.Computation):
    def on_record(self, record):
        self.produce(time.time() // 86_400)


@pytest.mark.parametrize(
    ("computation", "cause"),
    [(Tallying, "changes its attribute 'total'"), (Stamping, "reads the clock with time.time()")],
)
def test_a_fault_in_a_computation_is_named(computation, cause):
    flow = ps.Dataflow()
    events = flow.events("ticks", time=int, sample=[[1], [2]])
    events.key_by(bool).compute(computation).output("results")
    (violation,) = check(flow, workers=1, seed=0, schedules=3).violations
    assert cause in violation.explanation


def test_a_watermark_straight_after_idleness_ends_it():
    flow = ticks([[ps.FromPartition(1), 9, ps.Idle(0), ps.Watermark(3, 0)], []])
    assert check(flow, seed=0, schedules=3)


def test_a_small_flow_is_exhausted():
    report = check(ticks([[2, 1]]), workers=1, strategy="exhaustive", cores=1)
    assert report.properties["low-watermark"] == "exhausted"
