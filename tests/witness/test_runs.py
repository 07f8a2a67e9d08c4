"""Real runs of timely keep to our rules, and doctored ones do not."""

import copy
import json
from collections import Counter

import pytest
from click.testing import CliRunner

from pointstamp.cli.main import main
from tests.checker.traces.doctoring import indices, judge, renumbered
from tests.witness.conversion import trace_of


@pytest.fixture(scope="module")
def recorded(witness):
    return trace_of(witness("run", 3, "eager"))


@pytest.fixture
def trace(recorded):
    return copy.deepcopy(recorded)


@pytest.mark.parametrize("mode", ["eager", "demand"])
@pytest.mark.parametrize("workers", [2, 3, 4])
def test_a_run_of_timely_is_valid(witness, tmp_path, workers, mode):
    trace, path = trace_of(witness("run", workers, mode)), tmp_path / "timely.jsonl"
    path.write_text("".join(f"{json.dumps(line)}\n" for line in trace))
    result = CliRunner().invoke(main, ["validate", str(path)])
    assert result.exit_code == 0, result.output

    steps = trace[1:-1]
    actions = Counter(step["action"] for step in steps)
    assert actions.keys() == {"start", "feed", "receive", "notify", "flush", "learn"}
    assert any(step["action"] == "receive" and step["sender"] != step["worker"] for step in steps)
    # 18 and 19 take the most steps to reach 1, which is 20.
    rounds = [step["time"][1] for step in steps if step.get("edge") == "Feedback -> Step"]
    assert max(rounds) == 20


def test_each_end_of_a_loop_is_refused_straight_after_it_was_first_requested(recorded):
    notifications = indices(recorded, action="notify", stage="Count")
    assert notifications
    for index in notifications:
        trace, notify = list(recorded), recorded[index]
        request = [{"guarantee": notify["time"], "capability": notify["time"]}]
        first = indices(trace, worker=notify["worker"], edge="Distinct -> Count", requested=request)
        trace.insert(first[0] + 1, trace.pop(index))
        verdict = judge(renumbered(trace))
        assert (verdict.rule, verdict.line) == ("notify", first[0] + 2)


def test_a_message_that_is_not_received_is_missed_at_the_next_flush(trace):
    lost = trace.pop(indices(trace, action="receive", edge="Count -> Output")[0])
    verdict = judge(renumbered(trace))
    assert (verdict.verdict, verdict.rule, verdict.worker) == ("violated", "flush", lost["worker"])


def test_a_wrong_count_is_refused(trace):
    index = indices(trace, action="flush", worker=1)[1]
    trace[index]["changes"][0][-1] += 1
    verdict = judge(trace)
    assert (verdict.rule, verdict.line) == ("flush", index + 1)


def test_announcements_that_overtake_each_other_are_refused(trace):
    first, second, *_ = indices(trace, action="learn", worker=0, sender=1)
    trace[first], trace[second] = trace[second], trace[first]
    verdict = judge(renumbered(trace))
    assert (verdict.rule, verdict.line) == ("learn", first + 1)


def test_a_feedback_that_does_not_advance_time_is_refused(trace):
    index = next(i for i in indices(trace, edge="Distinct -> Feedback") if "sent" in trace[i])
    trace[index]["sent"][0]["time"] = trace[index]["time"]
    verdict = judge(trace)
    assert (verdict.rule, verdict.line) == ("receive", index + 1)
    assert "precedes" in verdict.guard
