"""The rules of propagation against the runtime's tracker, and against the declarative frontier."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from pointstamp.progress.counted_antichain import CountedAntichain
from pointstamp.progress.stamps import Locations
from pointstamp.progress.tracker import Tracker
from pointstamp_model.machine import Firing
from pointstamp_spec.pointstamps import Pointstamp
from pointstamp_spec.propagation import counted, worklist
from pointstamp_spec.time import Time
from tests.progress.propagation_runs import (
    applying,
    batches,
    frontier_at,
    machine_of,
    propagations,
)
from tests.spec.plans import locations, plans

plans_and_batches = plans().flatmap(lambda plan: st.tuples(st.just(plan), batches(plan)))


class Watched(CountedAntichain):
    """Logs each change that the tracker takes off its work list, and the frontier after it."""

    def __init__(self, port, log):
        super().__init__()
        self.port, self.log = port, log

    def update(self, stamp, change):
        moves = super().update(stamp, change)
        least = {Time(*each) for each in self.least}
        self.log.append((Pointstamp(self.port, Time(*stamp)), change, least))
        return moves


def assert_declarative(machine, state, view):
    assert dict(state.read(counted).items()) == {point: n for point, n in view.items() if n}
    for port in machine.order.locations:
        expected = machine.order.frontier(+view, port) if port.side == "in" else set()
        assert frontier_at(state, port) == expected


@settings(max_examples=80)
@given(plans_and_batches)
def test_each_step_of_the_tracker_is_a_step_of_the_rules(case):
    plan, all_changes = case
    ports, log, view = locations(plan), [], Counter()
    tracker = Tracker(Locations(plan))
    for number in tracker.frontiers:
        tracker.frontiers[number] = Watched(ports[number], log)
    machine = machine_of(plan)
    state = machine.initial()
    for changes in all_changes:
        log.clear()
        tracker.apply([((tuple(time), ports.index(port)), n) for (port, time), n in changes])
        state = machine.step(state, applying(changes))
        for point, change, least in log:
            assert state.read(worklist)[point] == change
            state = machine.step(state, Firing("propagate", (point,)))
            assert frontier_at(state, point.location) == least
        assert not state.read(worklist)
        for point, change in changes:
            view[point] += change
        assert_declarative(machine, state, view)


@settings(max_examples=60)
@given(plans_and_batches, st.randoms(use_true_random=True))
def test_the_rules_drain_to_the_declarative_frontier_however_their_steps_interleave(case, random):
    plan, waiting = case
    machine, view = machine_of(plan), Counter()
    state, waiting = machine.initial(), list(waiting)
    for _ in range(2000):
        enabled = propagations(machine, state)
        if not enabled:
            assert not state.read(worklist)
            assert_declarative(machine, state, view)
            if not waiting:
                return
        if enabled and (not waiting or random.random() < 0.8):
            state = machine.step(state, random.choice(enabled))
            continue
        changes = waiting.pop(0)
        state = machine.step(state, applying(changes))
        for point, change in changes:
            view[point] += change
    raise AssertionError("the work list did not drain")
