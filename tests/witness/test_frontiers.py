"""Timely's reachability tracker finds the specification's frontiers.

Its times are ordered as products and our loop counters lexicographically, which is the same order
up to one loop deep.
"""

import json
from collections import Counter
from dataclasses import replace
from itertools import accumulate
from random import Random

import pytest

from pointstamp_spec.bag import Bag
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.graph import Role
from pointstamp_spec.plan import Stage
from pointstamp_spec.pointstamps import Pointstamp
from pointstamp_spec.time import Time
from tests.spec.plans import EGRESS, FEEDBACK, INGRESS, edge, locations, plan_of

GRAPHS, BATCHES = 500, 12


class Case:
    """A random graph, as a plan and as timely's scopes, and some changes to its counts."""

    def __init__(self, seed):
        self._random = Random(seed)
        self.scopes = [new_scope()]
        self._places = {}
        """The scope and the node of each stage."""
        self._merges = {}
        self._loops = {}
        """The outer node of each loop's scope."""
        stages = [stage for _ in range(self._random.randint(1, 5)) for stage in self._block()]
        edges = [self._edge(stages) for _ in range(self._random.randint(1, 3) * len(stages))]
        self.plan = plan_of(stages, [self._connect(e, n) for n, e in enumerate(edges) if e])
        self.batches = self._batches()
        self.watched = [location for location in locations(self.plan) if location.side == "in"]

    def question(self):
        batches = [[self._change(*item) for item in batch.items()] for batch in self.batches]
        watched = [[*self._places[stage], port] for stage, _, port in self.watched]
        return json.dumps({"scopes": self.scopes, "batches": batches, "watched": watched})

    def _block(self):
        """A stage outside every loop, or the stages of a new loop."""
        scope, size = 0, 1
        if self._random.random() < 0.5:
            scope, size = len(self.scopes), self._random.randint(1, 4)
            self.scopes.append(new_scope())
            self._loops[scope] = self._add_node(0, inputs=0, outputs=0, scope=scope)
        for _ in range(size):
            name = f"s{len(self._places)}"
            inputs, outputs = self._random.randint(1, 2), self._random.randint(1, 2)
            self._places[name] = scope, self._add_node(scope, inputs=inputs, outputs=outputs)
            yield Stage(name, Role.VERTEX, int(scope > 0), inputs, outputs)

    def _edge(self, stages):
        """Only an edge that passes a feedback of its own loop may go backwards."""
        first, second = (self._random.randrange(len(stages)) for _ in range(2))
        if self._places[stages[first].name][0] != self._places[stages[second].name][0]:
            first, second = sorted([first, second])
        source, target = stages[first], stages[second]
        here, there = self._places[source.name][0], self._places[target.name][0]
        if here == there:
            if not here and first >= second:
                return None
            crossings = self._turns(least=int(first >= second)) if here else []
        else:
            crossings = [*self._turns(), EGRESS] if here else []
            crossings += [INGRESS, *self._turns()] if there else []
        out, into = self._random.randrange(source.outputs), self._random.randrange(target.inputs)
        return edge(source.name, target.name, *crossings, out=out, into=into)

    def _turns(self, least=0):
        return [FEEDBACK] * max(least, self._random.choice([0, 0, 0, 1, 2]))

    def _connect(self, link, number):
        """Give timely a node for each feedback on the edge, and a port for each other crossing."""
        scope, node = self._places[link.source.node]
        there, _ = self._places[link.target.node]
        port = node, link.source.number
        for crossing in link.crossings:
            if crossing is FEEDBACK:
                feedback = self._add_node(scope, inputs=1, outputs=1, rounds=1)
                self.scopes[scope]["edges"].append([port, (feedback, 0)])
                port = feedback, 0
            elif crossing is EGRESS:
                way = self._add_way(scope, "outputs", "inputs")
                self.scopes[scope]["edges"].append([port, (0, way)])
                scope, port = 0, (self._loops[scope], way)
            else:
                way = self._add_way(there, "inputs", "outputs")
                self.scopes[0]["edges"].append([port, (self._loops[there], way)])
                scope, port = there, (0, way)
        self.scopes[scope]["edges"].append([port, self._merged(link.target)])
        return replace(link, name=str(number))

    def _merged(self, target):
        """In timely one edge leads to a port, so several must first pass a concatenation."""
        scope, node = self._places[target.node]
        if target not in self._merges:
            self._merges[target] = self._add_node(scope, inputs=0, outputs=1)
            self.scopes[scope]["edges"].append([(self._merges[target], 0), (node, target.number)])
        merge = self.scopes[scope]["nodes"][self._merges[target]]
        merge["inputs"] += 1
        return self._merges[target], merge["inputs"] - 1

    def _add_node(self, within, **node):
        self.scopes[within]["nodes"].append(node)
        return len(self.scopes[within]["nodes"]) - 1

    def _add_way(self, scope, outer_side, inner_side):
        self.scopes[0]["nodes"][self._loops[scope]][outer_side] += 1
        self.scopes[scope]["nodes"][0][inner_side] += 1
        return self.scopes[scope]["nodes"][0][inner_side] - 1

    def _batches(self):
        """Counts come and go, and now and then go negative."""
        random, view, batches = self._random, Bag(), []
        for _ in range(BATCHES):
            changes = [(point, -count) for point, count in view.items() if random.random() < 0.3]
            for location in random.choices(locations(self.plan), k=random.randint(0, 4)):
                rounds = [random.randrange(4)] * self.plan.stages[location.stage].depth
                point = Pointstamp(location, Time(random.randrange(4), tuple(rounds)))
                changes.append((point, random.choice([1, 1, 1, 2, -1])))
            batches.append(Bag(changes))
            view += batches[-1]
        return batches

    def _change(self, point, change):
        (stage, side, port), time = point
        scope, node = self._places[stage]
        place = {"scope": scope, "node": node, "is_input": side == "in", "port": port}
        return {**place, "time": [time.epoch, *time.counters], "change": change}


def new_scope():
    return {"nodes": [{"inputs": 0, "outputs": 0}], "edges": []}


@pytest.fixture(scope="module")
def answered(witness):
    cases = [Case(seed) for seed in range(GRAPHS)]
    answers = witness("frontiers", given="\n".join(case.question() for case in cases))
    return list(zip(cases, map(json.loads, answers), strict=True))


def comparisons(answered, order_of=CouldResultIn):
    for seed, (case, answer) in enumerate(answered):
        order = order_of(case.plan)
        for view, frontiers in zip(accumulate(case.batches), answer, strict=True):
            for port, times in zip(case.watched, frontiers, strict=True):
                theirs = {Time(epoch, tuple(rounds)) for epoch, *rounds in times}
                yield seed, view, order.frontier(view, port), theirs


def test_timely_finds_the_same_frontiers(answered):
    seen = Counter()
    for seed, view, ours, theirs in comparisons(answered):
        assert ours == theirs, f"graph {seed}, with {view}"
        seen["empty"] += not ours
        seen["incomparable times"] += len(ours) > 1
        seen["a negative count"] += any(count < 0 for _, count in view.items())
    assert min(seen.values()) > 1000, seen


def test_it_would_tell_an_order_that_forgets_feedback_edges(answered):
    def forgetful(plan):
        edges = [each for each in plan.edges.values() if FEEDBACK not in each.crossings]
        return CouldResultIn(plan_of(plan.stages.values(), edges))

    assert any(ours != theirs for *_, ours, theirs in comparisons(answered, forgetful))
