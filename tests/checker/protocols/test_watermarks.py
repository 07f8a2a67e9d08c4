"""The small instances of watermarks, exhausted."""

import math

import pytest

from pointstamp_checker.protocols.watermarks import INSTANCES
from pointstamp_spec import watermarks
from pointstamp_spec.rulebook import RULEBOOK
from tests.checker.protocols.test_propagation import steps

BY_NAME = {instance.name.removeprefix("watermarks-"): instance for instance in INSTANCES}
SIZES = {
    "lateness": 106,
    "idleness": 210,
    "return": 146,
    "timers": 688,
    "chain": 1918,
    "merge": 2396,
    "workers": 200,
    "unfinished": 224,
}


def states_of(name):
    return (after for *_, after in steps(BY_NAME[name], RULEBOOK))


@pytest.mark.parametrize("name", BY_NAME)
def test_no_step_breaks_a_theorem(name):
    instance, states = BY_NAME[name], set()
    for machine, state, firing, after in steps(instance, RULEBOOK):
        assert instance.broken(machine, state, firing, after) is None
        states.add(state)
    assert len(states) == SIZES[name]


def test_a_stream_that_returns_from_idleness_can_be_late_at_a_merge():
    assert any(state.read(watermarks.late, "both") for state in states_of("merge"))


def test_a_hold_keeps_the_watermark_downstream_back():
    assert any(
        (state.read(watermarks.low, "op"), state.read(watermarks.low, "out")) == (math.inf, 1)
        for state in states_of("chain")
    )
