"""What the checker finds and says of users' flows with event time, beyond their watermarks."""

from datetime import UTC, datetime

import pytest

import pointstamp as ps
from pointstamp_checker import Explorer, check, replay
from pointstamp_checker.event_time.cutting import is_free_of_cuts, other_cuts
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.suite import timed, timed_joins
from tests.checker.test_event_time import ticks

ONCE = {"seed": 0, "schedules": 2, "strategy": "random"}


def scenario_of(flow):
    return Scenario("", flow, flow.samples, workers=2)


class Eager(timed.Reminder):
    in_order = False


def test_only_another_cut_shows_a_join_that_forgets_early():
    flow = f"{timed_joins.__name__}:interval_join"
    (violation,) = check(flow, mutant="join-forgets-early", **ONCE).violations
    assert "depends on where epochs end" in violation.explanation
    assert replay(violation.file).is_violated


@pytest.mark.parametrize(
    ("sample", "is_free"),
    [
        ([[1, ps.Watermark(5), 2]], True),
        ([[ps.Partitions([0, 1]), 5, ps.FromPartition(1), 1]], True),
        ([[5, ps.FromPartition(1), 1]], False),
        ([[5, ps.Partitions([0, 1]), ps.FromPartition(1), 1]], False),
        ([[5, ps.Idle()]], False),
    ],
)
def test_an_input_is_cut_elsewhere_only_if_the_manual_allows(sample, is_free):
    assert is_free_of_cuts(scenario_of(ticks(sample))) == is_free


@pytest.mark.parametrize("computation", [Eager, timed.Delaying])
def test_alarms_and_disorder_may_follow_the_epochs(computation):
    flow = ps.Dataflow()
    flow.events("ticks", time=int, sample=[[1]]).key_by().compute(computation).output("out")
    assert not is_free_of_cuts(scenario_of(flow))


def test_each_input_comes_last_in_some_cut():
    left, right = [("a", 1), ("b", 1)], [("c", 3), ("a", 3)]
    cuts = list(other_cuts(scenario_of(timed_joins.interval_join())))
    assert {
        "left": [[], [], [], left[:1], left[1:], []],
        "right": [right[:1], right[1:], []],
    } in cuts
    assert len(cuts) == 4


def test_what_rightly_follows_the_epochs_is_not_blamed():
    flow = ps.Dataflow()
    sample = [[("a", 1), ("a", 2)], [("a", 12), ("a", 9)]]
    events = flow.events("events", {"key": str, "at": int}, time="at", sample=sample)
    events.values().count().output("by epoch")
    events.watermarks().output("watermarks")
    windows = events.key_by("key").window(ps.Tumbling(10))
    windows.aggregate(n="count").output("columns")
    windows.count().output("folded")
    assert not check(flow, properties="determinism", **ONCE).violations


def test_a_timer_that_the_watermark_has_reached_is_named():
    (violation,) = check(f"{timed.__name__}:timer", mutant="key-wakes-late", **ONCE).violations
    assert violation.property == "low-watermark"
    assert "still has the timer 1 for the key 'a', at 3" in violation.explanation


def test_the_oracle_of_sessions_agrees_with_a_worked_example():
    build = timed_joins.sessions
    assert timed.expected(build, build().samples)["sessions"][None] == [
        ("a", 0, 3, 1, 0, False),
        ("a", 0, 3, 1, 1, True),
        ("a", 0, 7, 3, 0, False),
    ]


def test_the_explorer_tells_events_in_words_and_its_file_replays():
    def at(second):
        return datetime(2026, 1, 1, 0, 0, second, tzinfo=UTC)

    flow = ps.Dataflow()
    sample = [[("a", at(3)), ps.Watermark(at(2))], []]
    events = flow.events("visits", time=lambda visit: visit[1], delay="2s", sample=sample)
    events.key_by(lambda visit: visit[0]).window(ps.Tumbling("10s")).count().output("counts")
    explorer = Explorer(flow, workers=1)
    explorer.finish()
    told = "\n".join(row["text"] for row in explorer.timeline())
    for words in (
        "('a', 2026-01-01T00:00:03Z) @ 2026-01-01T00:00:03Z for key 'a'",
        "watermark at 2026-01-01T00:00:02Z",
        "partition 0 reaches 2026-01-01T00:00:03Z",
        "the input ends",
    ):
        assert words in told
    explorer.save("run.json")
    assert replay("run.json", flow)
