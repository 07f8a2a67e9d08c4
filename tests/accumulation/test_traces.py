"""Traces with sums, from cores in this process."""

import json
from copy import deepcopy
from random import Random

import pytest

from pointstamp.tracing.core import TracedCore
from pointstamp.tracing.lines import Log, encode, header
from pointstamp_checker.drills import nodes
from pointstamp_checker.schedule import Setting
from pointstamp_checker.strategies.drilling import scenario_of
from tests.checker.traces.doctoring import indices, judge, renumbered


class WatchedAndTraced(nodes.WatchedCore, TracedCore):
    pass


class Recorded(nodes.NodesDrill):
    def new_core(self, auditor, plan, worker, workers):
        if worker == 0:
            self.lines = [encode(header(plan, workers))]
        return WatchedAndTraced(auditor, Log(worker, self.lines.append), plan, worker, workers)


def record(seed):
    random, drill = Random(seed), Recorded(scenario_of(nodes.halving, 2).program(Setting()))
    for name in [*drill.draw(random), "finish"]:
        getattr(drill, name)(random)
    return [*map(json.loads, drill.lines), {"end": "finished", "steps": len(drill.lines) - 1}]


TRACE = record(0)
SUM = max(indices(TRACE, action="digest"), key=lambda at: sum(dict(TRACE[at]["shares"]).values()))


@pytest.mark.parametrize("seed", range(4))
def test_they_are_valid_however_the_logs_are_mixed(seed):
    first, *steps, last = trace = record(seed)
    assert indices(trace, action="digest")
    assert judge(trace).verdict == "valid"
    assert judge([first, *sorted(steps, key=lambda step: -step["worker"]), last]).verdict == "valid"


def split(step):
    step["changes"].pop()


def understate(step):
    max(step["shares"], key=lambda share: share[1])[1] -= 1


def overstate(step):
    step["shares"][0][1] += 1000


def claim_own(step):
    step["shares"].append([step["worker"], 1])


@pytest.mark.parametrize(
    ("corrupt", "cause"),
    [
        (split, "not the sum of the oldest announcements"),
        (understate, "not the sum of the oldest announcements"),
        (overstate, "the number on the way is"),
        (claim_own, "the number on the way is 0"),
    ],
)
def test_a_wrong_sum_is_named(corrupt, cause):
    trace = deepcopy(TRACE)
    corrupt(trace[SUM])
    verdict = judge(trace)
    assert (verdict.verdict, verdict.line, verdict.rule) == ("violated", SUM + 1, "learn")
    assert cause in verdict.reason


def test_sums_may_not_be_lost_or_change_places():
    sums = indices(TRACE, action="digest", worker=TRACE[SUM]["worker"])
    sender = TRACE[SUM]["shares"][0][0]
    first, second, *_ = (at for at in sums if sender in dict(TRACE[at]["shares"]))
    lost, swapped = list(TRACE), list(TRACE)
    del lost[first]
    swapped[first], swapped[second] = TRACE[second], TRACE[first]
    assert {judge(renumbered(each)).verdict for each in (lost, swapped)} == {"violated"}


def test_a_sum_completes_only_what_the_view_allows():
    trace = deepcopy(TRACE)
    trace[indices(trace, action="digest")[0]]["complete"] = {"output(counts)": None}
    assert "but the frontier holds" in judge(trace).reason


@pytest.mark.parametrize("shares", [[], [[0, 0]], [[0, 1], [0, 1]], [[9, 1]], [0], {"0": 1}])
def test_shares_must_be_well_formed(shares):
    trace = deepcopy(TRACE)
    trace[SUM]["shares"] = shares
    assert judge(trace).verdict == "malformed"
