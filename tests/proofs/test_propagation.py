"""The proof of propagation: that it closes, that it can fail, and that it speaks of the model."""

from collections import Counter
from dataclasses import replace
from itertools import product
from random import Random

import pytest
import z3

from pointstamp_checker.protocols.propagation import INSTANCES, THEOREM
from pointstamp_proofs import order as order_proofs
from pointstamp_proofs.evaluation import Reading, state_values
from pointstamp_proofs.kernel import Status, prove
from pointstamp_proofs.lower import parameter, state_symbol
from pointstamp_proofs.propagation import edges, theorems
from pointstamp_spec.bag import Bag
from pointstamp_spec.graph import Role
from pointstamp_spec.language import frontiers
from pointstamp_spec.plan import Stage
from pointstamp_spec.pointstamps import Pointstamp
from pointstamp_spec.propagation import PROPAGATE, VARIABLES, worklist
from pointstamp_spec.rulebook import RULEBOOK
from pointstamp_spec.time import Time
from tests.progress.propagation_runs import MISTAKES, applying, machine_of, propagations
from tests.proofs.test_order_axioms import random_order
from tests.spec.plans import EGRESS, FEEDBACK, INGRESS, edge, plan_of

(PROOF,) = theorems(RULEBOOK)
SYSTEM = PROOF.parts[0].lemma.system

# The order's lemmas and axioms have tests of their own.
BORROWED = {lemma for theorem in order_proofs.theorems() for lemma in theorem.lemmas}
AXIOMS = [lemma for lemma in PROOF.axioms if lemma not in BORROWED]
LEMMAS = [
    lemma
    for lemma in PROOF.lemmas
    if lemma not in BORROWED and lemma.method not in ("axiom", "step")
]
NEED_THE_GRAPH = [
    fact.lemma for fact in (edges.INPUT_DEFINED, edges.PORT_ORDER_DEFINED, edges.HOP_IS_A_PATH)
]

PLANS = {instance.name: instance.machine(RULEBOOK).order.plan for instance in INSTANCES}
PLANS["several-ports"] = plan_of(
    [Stage("a", Role.VERTEX, 0, 1, 2), Stage("b", Role.VERTEX, 1, 2, 2)],
    [
        edge("a", "b", INGRESS),
        edge("a", "b", INGRESS, out=1),
        edge("b", "b", FEEDBACK, into=1),
        edge("b", "b", FEEDBACK, FEEDBACK, out=1),
    ],
)
PLANS["leave-and-return"] = plan_of(
    [Stage("a", Role.VERTEX, 2)], [edge("a", "a", EGRESS, FEEDBACK, INGRESS)]
)


def early_points(order):
    return [
        Pointstamp(port, Time(epoch, counters))
        for port in order.locations
        for epoch in range(2)
        for counters in product(range(2), repeat=order.plan.stages[port.stage].depth)
    ]


def domains(order, points, counts):
    """The variable w stands for the end of an edge, which may lie beyond the other points."""
    ends = dict.fromkeys(end for point in points for end in frontiers.hops(order, point))
    return {"Pointstamp": points, "w": list(ends), "Counts": counts, "Int": range(5)}


def run(machine, random):
    """Steps that apply eight batches of changes, some of them before the work list is empty."""
    points = random.sample(early_points(machine.order), 4)
    state, left = machine.initial(), 8
    while left or state.read(worklist):
        enabled = propagations(machine, state)
        if enabled and (not left or random.random() < 0.9):
            firing = random.choice(enabled)
        else:
            firing = applying([(p, random.choice([1, 1, -1])) for p in random.sample(points, 2)])
            left -= 1
        after = machine.step(state, firing)
        yield state, firing, after
        state = after


def reading_of(machine, state, points=()):
    values = [state.read(variable) for variable in VARIABLES]
    points = list(dict.fromkeys([*points, *(p for value in values for p, _ in value.items())]))
    return Reading(
        machine.order, domains(machine.order, points, values), state_values(SYSTEM, state.read)
    )


def check(lemmas, reading, random, limit, met):
    """Evaluates each lemma, and counts the cases that meet its premise."""
    for statement in (lemma.statement for lemma in lemmas):
        formula = statement.formula
        for case in reading.cases(formula, random, limit):
            assert case.value(formula), statement.name
            met[statement.name] += not z3.is_implies(formula) or case.value(formula.arg(0))


def test_the_theorem_is_proved():
    (result,) = prove([PROOF])
    assert (result.theorem.name, result.status, result.failures) == (THEOREM, Status.PROVED, ())


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistaken_rule_breaks_the_proof_at_that_rule(mistake):
    rule = MISTAKES[mistake]
    (result,) = prove(theorems({**RULEBOOK, rule.name: rule}), effort=100_000)
    assert result.status is Status.UNKNOWN
    assert result.failures
    assert all(failure.endswith(f": {rule.name}") for failure in result.failures)


def test_the_theorem_needs_neither_guard():
    (result,) = prove(theorems({**RULEBOOK, "propagate": replace(PROPAGATE, guards=())}))
    assert result.status is Status.PROVED


def test_the_axioms_about_plans_hold_of_real_ones():
    random, met = Random(0), Counter()
    axioms = [lemma for lemma in AXIOMS if lemma not in NEED_THE_GRAPH]
    for plan in PLANS.values():
        order = machine_of(plan).order
        points = early_points(order)
        signed = [
            Bag((point, random.randint(-2, 2)) for point in random.sample(points, 4))
            for _ in range(2)
        ]
        counts = [Bag(), *signed, signed[0] - signed[1], Bag.of(points), Bag.of(points[1::2])]
        check(axioms, Reading(order, domains(order, points, counts), {}), random, 600, met)
    assert [each.statement.name for each in axioms if met[each.statement.name] < 10] == []


def test_the_axioms_that_tie_a_plan_to_its_graph_hold_of_real_ones():
    random, met = Random(0), Counter()
    for graph in map(random_order, range(4)):
        for start in random.sample(early_points(graph), 8):
            points = [start, *frontiers.hops(graph, start)]
            points += [Pointstamp(port, time.next_epoch()) for port, time in points]
            ports = {graph.port_at(point.location) for point in points}
            # One hop more than a path with no port twice, so that cycles are among them.
            paths = [
                (*path, port)
                for first in ports
                for path in graph.simple_paths(first)
                for port in graph.hops_from(path[-1])
                if port in ports
            ]
            reading = Reading(graph, {"Pointstamp": points, "Path": paths}, {})
            check(NEED_THE_GRAPH, reading, random, 60, met)
    assert all(met[each.statement.name] >= 10 for each in NEED_THE_GRAPH)


def test_the_invariants_the_lemmas_and_the_theorem_hold_along_runs():
    random, met = Random(0), Counter()
    main = [lemma for lemma in LEMMAS if lemma.method == "invariant"] + [PROOF.parts[0].lemma]
    for plan in PLANS.values():
        machine = machine_of(plan)
        for _, _, state in run(machine, random):
            reading = reading_of(machine, state, early_points(machine.order))
            check(main, reading, random, 50, met)
            if not state.read(worklist):
                check(LEMMAS, reading, random, 40, met)
    assert [each.statement.name for each in LEMMAS if not met[each.statement.name]] == []


@pytest.mark.parametrize("name", PLANS)
def test_z3_and_the_model_read_each_step_alike(name):
    machine = machine_of(PLANS[name])

    def assert_same(reading, state):
        for variable in VARIABLES:
            assert reading.value(state_symbol(variable)()) == state.read(variable)

    def bound(state, firing):
        names = map(parameter, RULEBOOK[firing.rule].parameters)
        return reading_of(machine, state).binding(dict(zip(names, firing.arguments, strict=True)))

    assert_same(Reading(machine.order, {}, {}).after(SYSTEM.initial), machine.initial())
    for before, firing, after in run(machine, Random(name)):
        assert_same(bound(before, firing).after(SYSTEM.steps[firing.rule]), after)
        for point in reading_of(machine, before).domains["Pointstamp"]:
            attempt = firing._replace(rule="propagate", arguments=(point,))
            allowed = all(map(bound(before, attempt).value, SYSTEM.steps["propagate"].guards))
            assert allowed == machine.allows(before, attempt)
