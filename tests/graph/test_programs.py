"""Programs that users might write."""

from collections import Counter
from typing import ClassVar

import networkx as nx
import numpy as np
import pytest

import pointstamp as ps
from pointstamp.graph import Graph, Program
from tests.graph.oracles import by_node
from tests.simulation import simulate

EDGES = [(a, a * b % 23) for a in range(23) for b in range(1, 9)]


def run(program, edges=EDGES, workers=2, **options):
    flow = ps.Dataflow()
    graph = Graph(flow.input("edges", {"src": int, "dst": int}).to_columns())
    graph.run(program, **options).output("result")
    return simulate(flow, {"edges": [edges]}, workers, batch_size=None)["result"][0]


class Gather(Program):
    """Each vertex folds a vector from each of its in-neighbours, and all fold the same globally."""

    def __init__(self, fold):
        self.combiners, self.aggregators = {"in": fold}, {"all": fold}

    def initial(self, ids):
        return {"near": np.zeros((len(ids), 2), int), "far": np.zeros((len(ids), 2), int)}

    def compute(self, step):
        if step.number == 0:
            vectors = np.column_stack([step.ids % 2 + 1, -step.ids])
            step.send_along_edges("in", vectors)
            step.aggregate("all", vectors[:1])
            step.aggregate("all", vectors[1:])
            vectors[:] = 0  # What was sent must not change.
        else:
            step.values["near"] = step.combined("in", step.values["near"])
            step.values["far"][:] = step.aggregated("all")
            step.vote_to_halt()


@pytest.mark.parametrize("workers", [1, 4])
@pytest.mark.parametrize("fold", [np.add, np.minimum, np.maximum, np.bitwise_and, np.multiply])
def test_combiners_and_aggregators_fold_vectors(fold, workers):
    def folded(ids):
        return fold.reduce([[n % 2 + 1, -n] for n in ids]).tolist()

    assert {node: rest for node, *rest in run(Gather(fold), workers=workers)} == {
        node: [folded(a for a, b in EDGES if b == node), folded(range(23))] for node in range(23)
    }


class CommonestSender(Program):
    """Without a combiner, every message arrives."""

    def initial(self, ids):
        return {"commonest": np.full(len(ids), "nobody")}

    def compute(self, step):
        if step.number == 0:
            step.send_along_edges("name", np.array([f"v{n % 3}" for n in step.ids]))
        positions, names = step.received("name")
        for position in set(positions):
            counts = Counter(sorted(names[positions == position]))
            step.values["commonest"][position] = max(counts, key=counts.get)
        step.vote_to_halt()


def test_messages_and_values_may_be_text():
    edges = [(1, 9), (2, 9), (5, 9), (9, 1)]
    assert by_node(run(CommonestSender(), edges)) == {9: "v2", 1: "v0", 2: "nobody", 5: "nobody"}


class Least(Program):
    combiners: ClassVar = {"near": np.minimum}
    aggregators: ClassVar = {"far": np.minimum}

    def __init__(self, name):
        self.name = name

    def initial(self, ids):
        return dict.fromkeys(["near", "far"], self.names(ids))

    def names(self, ids):
        return np.array([self.name(n) for n in ids.tolist()])

    def compute(self, step):
        if step.number == 0:
            step.send_along_edges("near", self.names(step.ids))
            step.aggregate("far", self.names(step.ids))
        else:
            step.values["near"] = step.combined("near", step.values["near"])
            step.values["far"][:] = step.aggregated("far")
            step.vote_to_halt()


@pytest.mark.parametrize("edges", [EDGES, [(1, 2), (2, 1), (10, 1), (2, 10)]], ids=["many", "few"])
@pytest.mark.parametrize("name", [lambda n: f"v{n}", lambda n: 2**70 - n], ids=["text", "wide"])
def test_text_and_wide_integers_are_combined_and_aggregated(name, edges):
    least = min(name(a) for a, _ in edges)
    assert {node: rest for node, *rest in run(Least(name), edges)} == {
        node: [min(name(a) for a, b in edges if b == node), least] for _, node in edges
    }


class NoShape(Gather):
    def compute(self, step):
        step.send_along_edges("in", step.values["near"])
        step.combined("in", 0)


def test_vectors_need_a_default_of_their_shape_even_where_all_have_messages():
    with pytest.raises(ps.JobError, match=r"the default for 'in' must have the shape \(23, 2\)"):
        run(NoShape(np.add), workers=1)


class Core(Program):
    """Peels off the vertices with fewer than 9 neighbours, until a superstep peels none."""

    combiners: ClassVar = {"lost": np.add}
    aggregators: ClassVar = {"peeled": np.logical_or}

    def initial(self, ids):
        return {"is_left": np.ones(len(ids), bool), "lost": np.zeros(len(ids), int)}

    def compute(self, step):
        step.values["lost"] += step.combined("lost", 0)
        goes = step.values["is_left"] & (step.degrees - step.values["lost"] < 9)
        step.values["is_left"] &= ~goes
        step.send_along_edges("lost", True, where=goes)
        step.aggregate("peeled", goes)
        if not step.aggregated("peeled", True):
            step.vote_to_halt()


def test_a_k_core_agrees_with_networkx():
    graph = nx.gnm_random_graph(200, 1300, seed=1)
    rows = run(Core(), list(graph.to_directed().edges), workers=3)
    assert {node for node, is_left, _ in rows if is_left} == set(nx.k_core(graph, 9)) != set(graph)


class Countdown(Program):
    """A vertex stays awake for as many supersteps as its id, and wakes vertex 0 as it halts."""

    def initial(self, ids):
        return {"turns": np.zeros(len(ids), int)}

    def compute(self, step):
        step.values["turns"] += 1
        step.vote_to_halt(step.ids <= step.number)
        step.send("wake", [0] * int(step.number > 0 and step.number in step.ids), True)


def test_a_vertex_computes_only_while_it_is_awake_or_has_a_message():
    assert by_node(run(Countdown(), [(0, 3), (7, 7)])) == {0: 3, 3: 4, 7: 8}


def test_a_program_that_does_not_converge_stops_at_its_limit():
    assert by_node(run(Countdown(), [(0, 3)], max_rounds=5)) == {0: 2, 3: 4}
    with pytest.raises(
        ps.JobError, match=r"'slow' \(test_programs.py, line \d+\).* after 4 rounds"
    ):
        run(Countdown(), [(0, 3)], max_rounds=4, name="slow")


class Once(Program):
    combiners: ClassVar = {"sum": np.add}

    def __init__(self, act):
        self.act = act

    def initial(self, ids):
        return {"n": np.zeros(len(ids), int)}

    def compute(self, step):
        if step.number == 0:
            self.act(step)
        step.vote_to_halt()


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda step: step.send("sum", [99], 1), "sent to 99, which is not in the graph"),
        (lambda step: step.send("sum", ["a"], 1), "the ids are of type int64"),
        (lambda step: step.send("sum", [1], [1, 2]), "expected 1 values, one for each target"),
        (lambda step: step.send("sum", 1, 1), "the targets must be an array of ids"),
        (lambda step: step.send("any", [1], np.ones((1, 2, 2))), "not an array of shape"),
        (lambda step: step.send("any", [1], [{1}]), "a row of a matrix, not a set"),
        (lambda step: step.send("sum", [1] * 99, "a"), "text is folded by minimum or maximum"),
        (lambda step: step.send("node", [1], 1), "cannot be called 'node'"),
        (lambda step: step.combined("other", 0), "'other' is not among the program's combiners"),
        (lambda step: step.aggregate("sum", 0), "'sum' is not among the program's aggregators"),
        (lambda step: step.vote_to_halt(step.ids), "a boolean for each"),
        (lambda step: step.edges().value("weight"), "not among the graph's edge_values"),
        (lambda step: step.values.update(n=step.ids / 2), "began as int64, and cannot be float64"),
        (lambda step: step.values.update(n=np.arange(99)), "needs a row for each"),
        (lambda step: step.values.update(n=np.uint64(2**63)), "is int64, and cannot hold"),
        (lambda step: step.values.update(m=step.ids), "must stay those of `initial`"),
    ],
)
def test_a_mistake_in_a_program_is_named(act, cause):
    with pytest.raises(ps.JobError, match=cause):
        run(Once(act), [(1, 2)], workers=3)


def test_what_is_no_program_or_no_combiner_is_refused_as_the_flow_is_built():
    with pytest.raises(ps.FlowError, match="an instance of a Program"):
        run(Countdown)
    with pytest.raises(ps.FlowError, match="'in' is folded by <ufunc 'subtract'>"):
        run(Gather(np.subtract))
