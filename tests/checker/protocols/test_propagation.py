"""The small instances of propagation: exhausted as specified, and under changed rules."""

from dataclasses import replace
from graphlib import TopologicalSorter

import pytest

from pointstamp_checker.protocols.propagation import INSTANCES, THEOREM
from pointstamp_spec.pointstamps import Location, Pointstamp
from pointstamp_spec.propagation import PROPAGATE, counted, worklist
from pointstamp_spec.rulebook import PROPAGATION, RULEBOOK
from pointstamp_spec.time import Time
from tests.progress.propagation_runs import MISTAKES, applying, machine_of, propagations

BY_NAME = {instance.name: instance for instance in INSTANCES}


def steps(instance, rulebook):
    """Every step from a state within the instance's bounds, breadth first."""
    machine = instance.machine(rulebook)
    states, seen = [machine.initial()], {machine.initial()}
    for state in states:
        for firing in machine.enabled(state):
            after = machine.step(state, firing)
            yield machine, state, firing, after
            if after not in seen and instance.in_bounds(after):
                states.append(after)
            seen.add(after)


def first_breach(instance, rulebook):
    return next(filter(None, (instance.broken(*step) for step in steps(instance, rulebook))), None)


def without_guard(number):
    guards = PROPAGATE.guards[:number] + PROPAGATE.guards[number + 1 :]
    return {**RULEBOOK, "propagate": replace(PROPAGATE, guards=guards)}


@pytest.mark.parametrize(
    ("name", "size"),
    [("diamond", 288), ("loop", 144), ("incomparable-times", 256), ("nested-loops", 384)],
)
def test_every_work_list_drains_to_the_declarative_frontier(name, size):
    instance, states, draining = BY_NAME[name], set(), {}
    for machine, state, firing, after in steps(instance, RULEBOOK):
        assert instance.broken(machine, state, firing, after) is None
        states.add(state)
        if firing.rule == "propagate":
            assert instance.in_bounds(after)
            draining.setdefault(state, set()).add(after)
    assert len(states) == size
    assert set(draining) == {state for state in states if state.read(worklist)}
    TopologicalSorter(draining).prepare()  # Raises if propagation can go round in a circle.


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistaken_rule_gives_a_wrong_frontier(mistake):
    rule = MISTAKES[mistake]
    breach = first_breach(BY_NAME["diamond"], {**RULEBOOK, rule.name: rule})
    assert breach.theorem == THEOREM
    assert "the work list is empty, and the frontier at" in breach.message


def test_without_its_first_guard_propagate_only_gains_steps_that_change_nothing():
    standard = BY_NAME["loop"].machine(RULEBOOK)
    gained = [
        (state, after)
        for _, state, firing, after in steps(BY_NAME["loop"], without_guard(0))
        if not standard.allows(state, firing)
    ]
    assert gained
    assert all(state == after for state, after in gained)


def test_without_its_second_guard_a_withdrawn_time_chases_its_echo():
    plan = BY_NAME["incomparable-times"].machine(RULEBOOK).order.plan
    machine = machine_of(plan, PROPAGATION.under(without_guard(1)))
    point = Pointstamp(Location("source", "out"), Time(0))
    state = machine.step(machine.initial(), applying([(point, +1)]))
    while enabled := propagations(machine, state):
        state = machine.step(state, enabled[0])
    state = machine.step(state, applying([(point, -1)]))
    for _ in range(100):
        latest = max(propagations(machine, state), key=lambda firing: firing.arguments[0].time[1])
        state = machine.step(state, latest)
    assert not state.read(counted)
    assert max(point.time.counters for point, _ in state.read(worklist).items()) >= (50,)
