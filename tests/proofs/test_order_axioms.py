"""The axioms of the order, evaluated on the real `Time`, `Summary` and `CouldResultIn`."""

from functools import cache
from itertools import product
from random import Random

import pytest
import z3

from pointstamp.dataflow.builder import Builder, Endpoint, Stateful, Stateless, Tap
from pointstamp.dataflow.planner import make_plan
from pointstamp_proofs import order
from pointstamp_proofs.evaluation import Reading
from pointstamp_proofs.order.values import GraphOrder, summary_of
from pointstamp_spec.errors import FlowError
from pointstamp_spec.graph import Crossing, Graph, Node, Port, Role
from pointstamp_spec.pointstamps import Pointstamp
from pointstamp_spec.summary import Summary
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Vertex

SEEDS = range(12)
DEEPEST = 4
AXIOMS = {lemma.statement.name: lemma for t in order.theorems() for lemma in t.axioms}
PARTS = {part.lemma.statement.name: part.lemma for t in order.theorems() for part in t.parts}
FORMULAS = {name: lemma.statement.formula for name, lemma in {**AXIOMS, **PARTS}.items()}


def add_chain(builder, random, scope, tap):
    """Operators and loops in a row. Each loop has a feedback, which its last node feeds."""

    def add(kind, scope, behaviour, taps, ports=1):
        node = Node(f"n{len(builder.nodes)}", kind, scope, ports, ports)
        builder.add(node, behaviour, [taps] * ports)
        return Tap(Port(node.name, random.randrange(ports)))

    for _ in range(random.randint(1, 2)):
        if len(builder.nodes) < 12 and random.random() < 0.9 - 0.15 * len(scope):
            inner = (*scope, f"loop{len(builder.nodes)}")
            again = add(Crossing.FEEDBACK, inner, None, [])
            entered = add(Crossing.INGRESS, inner, None, [tap])
            head = add(Role.VERTEX, inner, Stateful(Vertex, ()), [entered, again])
            tail = add_chain(builder, random, inner, head) if len(inner) < DEEPEST else head
            builder.connect([tail], again.source)
            tap = add(Crossing.EGRESS, inner, None, [tail])
        elif random.random() < 0.5:
            tap = add(Role.VERTEX, scope, Stateful(Vertex, ()), [tap], ports=2)
        else:
            for _ in range(random.randint(2, 4)):
                tap = add(Role.VERTEX, scope, Stateless(list), [tap])
    return tap


@cache
def random_order(seed):
    """Nested loops with more links anywhere at all, so long as the builder accepts them."""
    random, builder = Random(seed), Builder()
    builder.add(Node("input", Role.INPUT, inputs=0), Endpoint("input"))
    last = add_chain(builder, random, (), Tap(Port("input")))
    builder.add(Node("output", Role.OUTPUT, outputs=0), Endpoint("output"), [[last]])

    nodes = list(builder.nodes.values())
    pairs = [(a, b) for a in nodes for b in nodes if a.outputs and b.inputs]
    pairs = [(a, b) for a, b in pairs if a.output_scope == b.input_scope]
    for source, target in random.choices(pairs, k=12):
        builder.connect([Tap(Port(source.name))], Port(target.name))
        try:
            make_plan(builder, optimise=False)
        except FlowError:
            builder.links.pop()
    graph = Graph(tuple(nodes), tuple(link for link, _ in builder.links))
    return GraphOrder(make_plan(builder, optimise=True), graph)


def random_time(random, depth, least=0):
    return Time(random.randint(-1, 1), tuple(random.randint(least, 1) for _ in range(depth)))


def random_summary(random, width):
    kept = random.randint(0, width)
    appended = tuple(random.randint(0, 1) for _ in range(width - kept))
    return Summary(kept, random.randint(0, 1), appended)


def random_pointstamp(random, graph, location):
    return Pointstamp(location, random_time(random, graph.port_at(location).depth))


def walk(random, graph, start):
    """Each beginning of a random path, which may go round its cycles many times."""
    path = (start,)
    yield path
    while len(path) < 40 and (onward := graph.hops_from(path[-1])):
        path = (*path, random.choice(onward))
        yield path


def reading_at(graph, random, locations, ports):
    """Values that are at these places. The fewer the places, the more often a premise holds."""
    depths = [port.depth for port in ports]
    paths = [path for port in random.choices(ports, k=20) for path in walk(random, graph, port)]
    domains = {
        "Int": range(-1, DEEPEST + 1),
        "Time": [random_time(random, random.choice(depths), -(n % 2)) for n in range(12)],
        "Summary": [random_summary(random, random.choice(depths)) for _ in range(30)],
        "Node": [port.node for port in ports],
        "NodePort": ports,
        "Part": list(graph.ranks),
        "Path": list(dict.fromkeys(path for path in paths if path[-1] in ports)),
        "Stage": list(dict.fromkeys(location.stage for location in locations)),
        "Pointstamp": [random_pointstamp(random, graph, at) for at in locations * 4],
    }
    return Reading(graph, domains, {})


@cache
def readings(seed):
    """One of the whole graph, one of some links, one of the longest stage and one of two ports."""
    graph, random = random_order(seed), Random(seed)
    ports = [port for link in graph.links for port in link]
    linked = [port for link in random.choices(graph.links, k=2) for port in link]
    stage = max(graph.plan.stages, key=lambda name: (len(graph.members(name)), random.random()))
    few = [graph.inputs(stage) + graph.outputs(stage), random.sample(graph.locations, 2)]
    return [
        reading_at(graph, random, graph.locations, ports),
        reading_at(graph, random, graph.locations, linked),
        *(reading_at(graph, random, each, list(map(graph.port_at, each))) for each in few),
    ]


def outcomes(formula):
    """Whether the formula holds, in each sampled case that meets its premise."""
    premise, claim = formula.children() if z3.is_implies(formula) else (z3.BoolVal(True), formula)
    random = Random(0)
    for reading in (reading for seed in SEEDS for reading in readings(seed)):
        for case in reading.cases(formula, random, limit=60):
            if case.value(premise):
                yield case.value(claim)


def test_the_graphs_have_deep_loops_and_fused_stages():
    stages = [stage for seed in SEEDS for stage in random_order(seed).plan.stages.values()]
    assert {stage.depth for stage in stages} == set(range(DEEPEST + 1))
    assert any(len(stage.operators) > 1 for stage in stages)


@pytest.mark.parametrize("name", FORMULAS)
def test_each_axiom_and_each_claim_holds_of_the_python(name):
    found = list(outcomes(FORMULAS[name]))
    assert len(found) >= 10
    assert all(found)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_search_on_the_plan_finds_what_the_paths_of_the_graph_give(seed):
    graph, random = random_order(seed), Random(seed)
    for source in graph.locations:
        start = graph.port_at(source)
        paths = [*graph.simple_paths(start), *walk(random, graph, start)]
        cause = random_pointstamp(random, graph, source)
        arrivals = {(path[-1], summary_of(path).apply(cause.time)) for path in paths}
        for target, _ in product(graph.locations, range(4)):
            effect, end = random_pointstamp(random, graph, target), graph.port_at(target)
            in_time = any(port == end and time <= effect.time for port, time in arrivals)
            assert graph(cause, effect) == in_time


def counter_by_counter(one, other):
    pairs = zip((one.epoch, *one.counters), (other.epoch, *other.counters), strict=False)
    return all(mine <= theirs for mine, theirs in pairs)


def never_adding(summary, time):
    return Time(time.epoch, (*time.counters[: summary.kept], *summary.appended))


def adding_after_egress(summary, crossing, then=Summary.then):
    longer = then(summary, crossing)
    return Summary(longer.kept, summary.added) if longer.kept < summary.kept else longer


def by_offsets_alone(one, other):
    return one._offsets() <= other._offsets()


@pytest.mark.parametrize(
    ("owner", "method", "fault", "axiom"),
    [
        (Time, "__le__", counter_by_counter, "no-later-defined"),
        (Summary, "apply", never_adding, "apply-defined"),
        (Summary, "then", adding_after_egress, "then-defined"),
        (Summary, "__le__", by_offsets_alone, "at-most-defined"),
    ],
)
def test_a_fault_in_the_python_breaks_its_axiom(monkeypatch, owner, method, fault, axiom):
    assert all(outcomes(FORMULAS[axiom]))
    monkeypatch.setattr(owner, method, fault)
    assert not all(outcomes(FORMULAS[axiom]))
