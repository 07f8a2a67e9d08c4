import json
import subprocess
import sys
import threading
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

import pointstamp as ps
from pointstamp_checker import bench, campaign, check, replay
from pointstamp_checker.exhaustive import explorer
from tests.checker.exhaustive.searching import RELAY
from tests.checker.test_recovery import Tangled

SMALL = {"epochs": 1, "rounds": 2}


class Poller(ps.Vertex):
    """Asks for the same notification again and again, until a record of epoch 1 has come."""

    def __init__(self):
        self.has_heard = False

    def on_recv(self, port, record, time):
        self.has_heard |= time.epoch == 1
        if time.epoch == 0:
            self.notify_at(time)

    def on_notify(self, time):
        if self.has_heard:
            self.send_by(0, "heard", time)
        else:
            self.notify_at(time)


class Sulker(ps.Vertex):
    """Never stops asking if it is notified of epoch 0 only after three later records have come."""

    def __init__(self):
        self.later = 0

    def on_recv(self, port, record, time):
        self.later += time.epoch > 0
        if time.epoch == 0:
            self.notify_at(time)

    def on_notify(self, time):
        if self.later == 3:
            self.notify_at(time)
        else:
            self.send_by(0, "done", time)


class Locked(Poller):
    def __init__(self):
        super().__init__()
        self.lock = threading.Lock()


class Enclosing(ps.Vertex):
    """Its copies share what it has seen."""

    def __init__(self):
        seen = set()
        self.is_new = lambda record: record not in seen and not seen.add(record)

    def on_recv(self, port, record, time):
        assert self.is_new(record)


def flow_of(vertex, epochs):
    flow = ps.Dataflow()
    flow.input("numbers", sample=epochs).apply(vertex).output("words")
    return flow


sulking = flow_of(Sulker, [[1], [2], [3], [4]])


def test_a_small_flow_is_exhausted_by_default_and_the_report_states_the_bounds():
    report = check(RELAY, params=SMALL, seed=0)
    assert set(report.properties.values()) == {"exhausted", "inapplicable"}
    assert "at most 1 progress update in flight" in " ".join(str(report).split())


def test_every_rule_is_taken_with_a_crash():
    flow = "pointstamp_checker.suite.corners:running_sum"
    inputs = {"numbers": [[1]]}
    report = check(flow, workers=1, crashes=1, inputs=inputs, strategy="exhaustive")
    assert set(report.properties.values()) == {"exhausted"}
    assert {rule for rule, steps in report.coverage.rules.items() if not steps} == {
        "start",
        "learn",
    }
    assert report.coverage.sometimes["crash-before-publish"]
    assert not report.coverage.sometimes["negative-count"]


def test_a_cycle_that_only_an_unfair_schedule_keeps_to_is_no_violation():
    report = check(flow_of(Poller, [[1], [2]]), workers=1, strategy="exhaustive")
    assert report.properties["termination"] == "exhausted"
    assert "reduction" not in report.coverage.searches[0].bounds


def test_a_fair_cycle_is_a_violation_that_replays():
    assert check(sulking, workers=1, schedules=1, max_steps=300).violations == []
    (violation,) = check(sulking, workers=1, strategy="exhaustive", max_steps=300).violations
    assert violation.property == "termination"
    assert json.loads(Path(violation.file).read_text())["cycle"] >= 1
    assert violation.steps <= 25
    assert replay(violation.file).is_violated


@pytest.mark.parametrize(
    ("bound", "reason"),
    [({"seconds": 0.5}, "time or schedules"), ({"schedules": 3}, "time or schedules")],
)
def test_a_search_that_meets_a_bound_says_what_it_covered(bound, reason, monkeypatch):
    # Each look at the clock takes a millisecond, so the time ends at the same step on any machine.
    clock = SimpleNamespace(monotonic=count(step=0.001).__next__)
    for module in (bench, campaign, explorer):
        monkeypatch.setattr(module, "time", clock)
    report = check(RELAY, crashes=1, in_flight=0, strategy="exhaustive", **bound)
    (search,) = report.coverage.searches
    assert "exhausted" not in report.properties.values()
    assert not search.is_complete
    assert reason in search.stopped_because
    assert f"Covered {search.states:,} states" in " ".join(str(report).split())


@pytest.mark.slow
def test_a_search_stops_at_its_bound_on_memory():
    options = "--strategy", "exhaustive", "--crashes", "1", "--memory", "8", "--json"
    command = [sys.executable, "-m", "pointstamp", "check", RELAY, *options]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    (search,) = report["coverage"]["searches"]
    assert search["stopped_because"] == "it reached its bound on memory"
    assert search["states"] > 0
    assert set(report["properties"].values()) == {"sampled"}


@pytest.mark.slow
def test_a_vertex_may_hold_code_sentinels_and_itself():
    report = check(flow_of(Tangled, [[1], [2]]), 1, crashes=1, strategy="exhaustive")
    assert set(report.properties.values()) == {"exhausted"}


def test_a_failure_that_only_the_search_has_is_no_pass():
    report = check(
        flow_of(Enclosing, [[1, 2], [3]]), strategy="exhaustive", properties="termination"
    )
    assert report.verdict == "inconclusive"
    assert "did not recur" in report.notes[0]


def test_state_that_cannot_be_copied_is_only_sampled():
    report = check(flow_of(Locked, [[1], [2]]), 1, strategy="exhaustive", properties="termination")
    assert report.properties == {"termination": "sampled"}
    assert report.coverage.searches[0].stopped_because == "a vertex cannot be copied"
