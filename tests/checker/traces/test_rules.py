"""Traces that are well formed, and keep to the rules or break them."""

from dataclasses import replace
from random import Random

import pytest

from pointstamp_checker.traces import validate
from pointstamp_checker.traces.window import Store
from pointstamp_model import WITH_RECOVERY
from pointstamp_spec import rules
from pointstamp_spec.actions import Notify
from pointstamp_spec.bag import Bag
from pointstamp_spec.language import operators as op
from tests.checker.traces.doctoring import RECORDED, indices, judge, renumbered


def test_the_manuals_example_is_valid_and_its_report_is_real(example, manual):
    assert judge(example)
    del example[indices(example, action="learn")[0]]
    assert f"```text\n{judge(renumbered(example))}\n```" in manual


def test_a_trace_of_version_1_is_valid():
    assert validate(RECORDED)


def test_the_logs_may_be_mixed_in_any_way(recorded):
    (crash,) = indices(recorded, action="crash")
    runs = recorded[1:crash], recorded[crash + 1 : -1]
    for seed in range(5):
        before, after = (mixed(run, Random(seed), is_sorted=seed == 0) for run in runs)
        assert judge([recorded[0], *before, recorded[crash], *after, recorded[-1]])


def mixed(steps, random, is_sorted):
    turns = sorted((step["worker"] for step in steps), key=str, reverse=True)
    if not is_sorted:
        random.shuffle(turns)
    logs = {worker: iter([s for s in steps if s["worker"] == worker]) for worker in set(turns)}
    return [next(logs[worker]) for worker in turns]


def test_editing_a_guard_changes_the_verdict(example):
    def with_guards(guards):
        return WITH_RECOVERY | {Notify: replace(rules.NOTIFY, guards=guards)}

    stricter = with_guards((*rules.NOTIFY.guards, op.differ(rules.p, rules.p)))
    assert judge(example, rules=stricter).guard == "differ(worker, worker)"

    learn, notify = indices(example, action="learn")[0], indices(example, action="notify")[0]
    example[learn], example[notify] = example[notify], example[learn]
    assert judge(renumbered(example)).rule == "notify"
    assert judge(renumbered(example), rules=with_guards(rules.NOTIFY.guards[:-1]))


@pytest.mark.parametrize(
    ("line", "change", "cause"),
    [
        (5, {"records": 3}, "oldest message there is 2 records at (0)"),
        (5, {"time": [1]}, "oldest message there is 2 records at (0)"),
        (5, {"sender": 1}, "waiting(network"),
        (3, {"changes": [["words", "out", 0, [0], -1]]}, "those have +1 for (0) at count.in0"),
        (6, {"complete": {"print": 1}}, "the frontier holds (0)"),
        (7, {"changes": []}, "the oldest announcement"),
        (7, {"sender": 1}, "nonempty(announced"),
        (8, {"time": [1]}, "asked_at(claims[worker], stage, time) is none"),
    ],
)
def test_the_step_that_does_not_fit_is_named(example, line, change, cause):
    example[line - 1] |= change
    verdict = judge(example)
    assert (verdict.verdict, verdict.line) == ("violated", line)
    assert verdict.worker == example[line - 1]["worker"]
    assert cause in verdict.reason
    assert verdict.enabled


def test_a_callback_cannot_send_without_a_capability(example):
    example[4]["requested"][0]["capability"] = None
    del example[5]["changes"]
    verdict = judge(example)
    assert (verdict.line, verdict.rule) == (8, "notify")
    assert "this contract is false" in verdict.reason


def test_a_request_cannot_hold_a_capability_before_its_guarantee(example):
    example[4]["requested"][0]["guarantee"] = [1]
    verdict = judge(example)
    assert (verdict.line, verdict.guard) == (5, "looks_ahead(requested)")
    assert "the request of count at (1) with a capability for (0)" in verdict.reason


def test_notifications_come_in_order(example):
    example[4]["requested"].append({"guarantee": [1], "capability": None})
    example[7] = {"worker": 1, "seq": 4, "action": "notify", "stage": "count", "time": [1]}
    assert "asked_before" in judge(example).guard


def test_a_job_cannot_finish_with_work_left(example):
    assert "never received" in judge(renumbered([*example[:8], example[-1]])).reason
    assert "still has the request" in judge(renumbered([*example[:7], example[-1]])).reason


def test_a_step_is_not_blamed_for_a_cause_that_is_stuck(example):
    stray = {"worker": 0, "action": "learn", "sender": 0}
    header, *steps, end = example
    verdict = judge(renumbered([header, *steps[2:], stray, *steps[:2], end]))
    assert verdict.step == "worker 0 learns progress from worker 0"


def test_bare_capabilities_are_claimed_again_by_each_start(example):
    header = example[0]
    header["stages"][1]["starts"], header["workers"] = True, 1

    def holding(*epochs):
        claims = [{"guarantee": None, "capability": [epoch]} for epoch in epochs]
        starts = [{"worker": 0, "action": "start", "stage": "count"}] * (len(epochs) + 1)
        starts[:-1] = [{**starts[0], "requested": [claim]} for claim in claims]
        return judge(renumbered([header, example[3] | {"worker": 0}, *starts, example[-1]]))

    assert holding(1, 1, 5)
    assert holding(1, 5, 4).line == 5


@pytest.mark.parametrize("field", ["queue", "claims"])
def test_recovery_restores_what_was_saved_and_no_more(recorded, field):
    index = next(i for i in indices(recorded, action="recover") if recorded[i][field])
    item = recorded[index][field].pop()
    assert "did not restore" in judge(recorded).reason
    other = {"records": 99} if field == "queue" else {"capability": None, "guarantee": None}
    recorded[index][field] += [item, item | other]
    assert "does not have" in judge(recorded).reason


@pytest.mark.parametrize("action", ["pause", "snapshot", "commit", "publish", "crash", "recover"])
def test_no_stage_of_a_checkpoint_can_be_left_out(recorded, action):
    # The first publication is followed by the crash, which could as well have come before it.
    del recorded[indices(recorded, action=action)[action == "publish"]]
    assert judge(renumbered(recorded)).verdict == "violated"


def test_windows_give_the_verdicts_that_the_whole_state_gives(recorded, monkeypatch):
    random, traces = Random(0), []
    bare = [{k: v for k, v in line.items() if k != "changes"} for line in recorded]
    for _ in range(40):
        trace, index = list(bare), random.choice(indices(bare, action="notify"))
        trace.insert(max(1, index - random.randrange(12)), trace.pop(index))
        traces.append(renumbered(trace))

    def verdicts():
        return [(v.verdict, v.line, v.guard, v.enabled) for v in map(judge, traces)]

    by_windows, window = verdicts(), Store.window
    monkeypatch.setattr(Store, "window", lambda store, step: window(store, step) | store.whole())
    assert verdicts() == by_windows
    assert len({guard for _, _, guard, _ in by_windows}) >= 3


def test_a_step_sees_no_more_when_much_is_pending(example, monkeypatch):
    def each_epoch(action, **fields):
        steps = [{name: value(epoch) for name, value in fields.items()} for epoch in range(300)]
        return [{"worker": 0, "action": action, **step} for step in steps]

    def claim(guarantee, capability):
        return [{"guarantee": guarantee, "capability": capability}]

    flush = {"worker": 0, "action": "flush"}
    feeds = each_epoch(
        "feed",
        stage=lambda e: "words",
        sent=lambda e: [{"edge": "a", "receiver": 0, "time": [e]}],
        requested=lambda e: claim(None, [e + 1]) if e < 299 else [],
    )
    receipts = each_epoch(
        "receive",
        edge=lambda e: "a",
        sender=lambda e: 0,
        time=lambda e: [e],
        requested=lambda e: claim([e], [e]),
    )
    notifications = each_epoch("notify", stage=lambda e: "count", time=lambda e: [e])
    sizes, window = [], Store.window

    def measured(store, step):
        cells = window(store, step)
        if step.stage:
            values = [list(v.items()) if isinstance(v, Bag) else v for v in cells.values()]
            sizes.append(sum(map(len, values)))
        return cells

    monkeypatch.setattr(Store, "window", measured)
    steps = [*feeds, flush, *receipts, flush, *notifications]
    assert judge(renumbered([example[0] | {"workers": 1}, *steps, example[-1]]))
    assert max(sizes) < 12
