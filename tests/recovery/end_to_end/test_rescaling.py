"""Resuming on another number of workers."""

import random
from collections import Counter, defaultdict
from pathlib import Path

import networkx as nx
import pytest

import pointstamp as ps
from pointstamp.graph import Graph
from pointstamp.graph.weak_components import UnionFind, downhill
from tests.recovery.end_to_end import flows
from tests.recovery.end_to_end.helpers import files_in, holders, interrupt, reach, run, start, stop
from tests.recovery.processes import newest


def every_operator():
    flow = ps.Dataflow()
    pairs = flow.input("pairs", columns={"key": int, "value": int})
    gate = flow.input("gate", columns={"key": int, "value": int})
    both = pairs.concat(gate)
    keys = both.map(lambda pair: pair[0])
    keys.count().output("count")
    keys.distinct().output("distinct")
    both.reduce_by_key(max).output("reduce")
    both.group_by(lambda pair: pair[0], lambda key, group: (key, len(group))).output("group")
    both.accumulate_by_key(int, lambda total, value: total + value).output("accumulate")
    both.join(both).output("join")
    both.top_k(2).output("top")
    columns = both.to_columns({"key": int, "value": int})
    columns.group_by("key").aggregate(total=("value", "sum")).rows().output("aggregate")
    columns.group_by().aggregate(rows="count").rows().output("whole")
    columns.join(columns, on="key").rows().output("column join")
    return flow


def expected_of(epochs):
    expected, totals = defaultdict(dict), Counter()
    for epoch, pairs in enumerate(epochs):
        groups = defaultdict(list)
        for key, value in pairs:
            groups[key].append(value)
            totals[key] += value
        joined = [(k, a, b) for k, values in groups.items() for a in values for b in values]
        results = {
            "count": [(key, len(values)) for key, values in groups.items()],
            "distinct": list(groups),
            "reduce": [(key, max(values)) for key, values in groups.items()],
            "group": [(key, len(values)) for key, values in groups.items()],
            "accumulate": [(key, totals[key]) for key in groups],
            "join": [(key, (left, right)) for key, left, right in joined],
            "top": sorted(pairs)[-2:],
            "aggregate": [(key, sum(values)) for key, values in groups.items()],
            "whole": [(len(pairs),)],
            "column join": joined,
        }
        for name, records in results.items():
            expected[name][epoch] = sorted(records)
    return expected


def test_every_operator_moves_up_and_down_with_many_epochs_open():
    """The gate holds every epoch open. Some have one key, so most workers get nothing of them."""
    chance, flow, epochs = random.Random(1), every_operator(), []
    for workers, mode in (2, "snapshot"), (3, "log"), (1, "snapshot"), (4, "log"):
        with start(flow, workers=workers, checkpoint_mode=mode) as job:
            for size in 1, 1, 1, 60:
                epochs.append([(chance.randrange(25), chance.randrange(99)) for _ in range(size)])
                # Several batches, so that the combiners hold some back.
                for first in range(0, size, 10):
                    job.input("pairs").send_batch(epochs[-1][first : first + 10])
                job.input("pairs").advance()
            if workers < 4:
                reach(job, lambda: newest().serial and newest().input_epoch("pairs") == len(epochs))
                assert not any(stop(job).values())
                assert len(holders()) >= 10
    result = job.wait()
    for name, expected in expected_of(epochs).items():
        assert {epoch: sorted(each) for epoch, each in result[name].items()} == expected, name


class SlowUnionFind(UnionFind):
    def compute(self, step):
        Path(f"round {step.number + 1}").touch()
        super().compute(flows.braked(step, 0.15))


def slow_components():
    flow = ps.Dataflow()
    edges = flow.input("edges", columns={"src": int, "dst": int}).to_columns()
    Graph(edges.map_batches(downhill)).run(SlowUnionFind(), name="unite").output("labels")
    return flow


@pytest.mark.slow
def test_components_move_in_mid_loop():
    flow = slow_components()
    nodes = random.Random(1).sample(range(10_000), 3_000)
    edges = [(nodes[index], nodes[index + 1]) for index in range(2_999) if index % 1_000]
    arguments = flow, {"edges": [edges]}

    rounds = [0]
    for workers in 2, 3:
        # Workers go on after their last snapshot, so the last run may have reached this round.
        next_round = Path(f"round {rounds[-1] + 1}")
        next_round.unlink(missing_ok=True)
        interrupt(next_round.exists, *arguments, workers=workers)
        _, [reached] = min(newest().frontiers["unite/SlowUnionFind"])
        rounds.append(reached)
    assert 0 < rounds[1] < rounds[2] < 100
    graph = nx.Graph(edges)
    expected = [(node, min(part)) for part in nx.connected_components(graph) for node in part]
    assert sorted(run(*arguments, workers=2)["labels"][0]) == sorted(expected)


class Miskeyed(ps.Vertex):
    def on_recv(self, port, number, time):
        self.context.keyed_state("seen")[number + 1] = None


def unexchanged():
    flow = ps.Dataflow()
    flow.input("in").apply(flows.RunningCount, name="subject").output("out")
    return flow


@pytest.mark.parametrize(
    ("flow", "workers", "cause"),
    [
        (flows.applying(flows.RunningSum), 1, "it has state in its attributes"),
        (unexchanged(), 1, "it has keyed state, but not all its inputs are exchanged"),
        (flows.applying(Miskeyed), 2, "the keys of its state are not those by which"),
    ],
    ids=["attributes", "no exchange", "other keys"],
)
def test_state_that_cannot_move_is_refused_by_name(flow, workers, cause):
    with start(flow, workers=workers) as job:
        job.input("in").send_batch(range(12))
        reach(job, lambda: "subject" in holders())
        stop(job)
    before = files_in("checkpoints")
    with pytest.raises(ps.CheckpointError) as refusal:
        start(flow, workers=3 - workers)
    assert f"'subject' cannot move from {workers} to {3 - workers} workers" in str(refusal.value)
    assert cause in str(refusal.value)
    assert before.items() <= files_in("checkpoints").items()
    if "attributes" in cause:
        assert before == files_in("checkpoints"), "a live job would have been fenced off"
