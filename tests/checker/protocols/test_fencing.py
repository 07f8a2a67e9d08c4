"""The small instances of fencing: exhausted as specified, and without each guard."""

from dataclasses import replace

import pytest

from pointstamp_checker.protocols.fencing import INSTANCES
from pointstamp_checker.protocols.fencing_breaches import (
    ADDS_NOTHING,
    DELETES_NOTHING_LIVE,
    WRITES_ONLY_COMMITTED,
)
from pointstamp_spec import fencing
from pointstamp_spec.rulebook import RULEBOOK
from tests.checker.protocols.test_propagation import first_breach, steps

BY_NAME = {instance.name.removeprefix("fencing-"): instance for instance in INSTANCES}

# For each guard of each rule: an instance that needs it, and the theorem that fails without it.
NEEDED = {
    "claim": [("three-runs", ADDS_NOTHING)] * 2,
    "inherit": [("three-runs", ADDS_NOTHING)] * 4,
    "takeover": [("three-runs", ADDS_NOTHING)] * 2,
    "confirm": [("three-runs", ADDS_NOTHING)] * 2,
    "upload": [None, ("objects", DELETES_NOTHING_LIVE)],
    "checkpoint": [
        *[("objects", ADDS_NOTHING)] * 2,
        ("objects", DELETES_NOTHING_LIVE),
        *[("output", WRITES_ONLY_COMMITTED)] * 2,
    ],
    "amend": [*[("three-runs", ADDS_NOTHING)] * 2, ("objects", DELETES_NOTHING_LIVE)],
    "prune": [("three-runs", ADDS_NOTHING), ("three-runs", DELETES_NOTHING_LIVE)],
    "discard": [("objects", DELETES_NOTHING_LIVE)] * 3,
    "write": [("output", ADDS_NOTHING), ("output", WRITES_ONLY_COMMITTED)],
}
GUARDS = [(rule.name, number) for rule in fencing.RULES for number in range(len(rule.guards))]
NEEDED_GUARDS = [(name, number) for name, number in GUARDS if NEEDED[name][number]]


def without_guard(name, number):
    guards = RULEBOOK[name].guards
    return {
        **RULEBOOK,
        name: replace(RULEBOOK[name], guards=guards[:number] + guards[number + 1 :]),
    }


@pytest.mark.parametrize(
    ("name", "size"), [("three-runs", 216), ("manifests", 245), ("objects", 391), ("output", 733)]
)
def test_no_step_breaks_a_theorem(name, size):
    instance, states = BY_NAME[name], set()
    for machine, state, firing, after in steps(instance, RULEBOOK):
        assert instance.broken(machine, state, firing, after) is None
        states.add(state)
    assert len(states) == size


def test_a_fenced_run_can_still_put_a_manifest_where_one_was_deleted():
    assert any(
        after.read(fencing.unsure, 1) and after.read(fencing.base, 1) < state.read(fencing.newest)
        for _, state, firing, after in steps(BY_NAME["manifests"], RULEBOOK)
        if (firing.rule, firing.arguments[0]) == ("amend", 1)
    )


@pytest.mark.parametrize(("name", "number"), NEEDED_GUARDS)
def test_without_a_guard_some_run_breaks_a_theorem(name, number):
    instance, theorem = NEEDED[name][number]
    assert first_breach(BY_NAME[instance], without_guard(name, number)).theorem == theorem
