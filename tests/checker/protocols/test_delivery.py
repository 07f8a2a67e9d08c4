"""The small instances of delivery: exhausted, and what each setting gives up."""

import pytest

from pointstamp_checker.protocols.delivery import INSTANCES
from pointstamp_model.machine import Firing
from pointstamp_spec import delivery
from pointstamp_spec.rulebook import RULEBOOK
from tests.checker.protocols.test_propagation import steps

BY_NAME = {instance.name.removeprefix("delivery-"): instance for instance in INSTANCES}

PRODUCE, SEND = Firing("produce", ("a",)), Firing("send", ("a",))
FIRST, SECOND = Firing("accept", (1, "a")), Firing("accept", (2, "a"))
DUPLICATES = {
    "weak": [PRODUCE, SEND, FIRST, Firing("relapse"), PRODUCE, SEND, SECOND],
    "lenient": [PRODUCE, Firing("seal"), SEND, FIRST, FIRST],
}


def after(instance, firings):
    machine = instance.machine(RULEBOOK)
    state = machine.initial()
    for firing in firings:
        state = machine.step(state, firing)
    return state


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("one-record", 160),
        ("two-records", 527),
        ("weak", 2610),
        ("weak-ids", 1024),
        ("lenient", 112),
    ],
)
def test_no_step_breaks_a_theorem(name, size):
    instance, states = BY_NAME[name], set()
    for machine, state, firing, following in steps(instance, RULEBOOK):
        assert instance.broken(machine, state, firing, following) is None
        states.add(state)
    assert len(states) == size


@pytest.mark.parametrize("name", DUPLICATES)
def test_a_weaker_setting_lets_a_record_apply_twice(name):
    assert after(BY_NAME[name], DUPLICATES[name]).read(delivery.effects, "a") == 2
    with pytest.raises(ValueError, match="not enabled"):
        after(BY_NAME["one-record"], DUPLICATES[name])


def test_from_every_state_both_records_can_still_be_delivered_without_a_crash():
    sources, states = {}, set()
    for _, state, firing, following in steps(BY_NAME["two-records"], RULEBOOK):
        states.add(state)
        if firing.rule not in ("relapse", "revert"):
            sources.setdefault(following, []).append(state)
    reached = [state for state in states if state.read(delivery.safe_horizon) == 2]
    assert all(state.read(delivery.safe_effects, each) == 1 for state in reached for each in "ab")
    for state in reached:
        reached += set(sources.pop(state, ()))
    assert set(reached) == states
