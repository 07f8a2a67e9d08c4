"""When a node sends its sum."""

import pytest

import pointstamp as ps
from pointstamp.progress.accumulator import Accumulator
from pointstamp.progress.stamps import Locations
from pointstamp.progress.tracker import Tracker

flow = ps.Dataflow()
flow.input("words").count().output("counts")
PORTS = Locations(flow.plan(optimise=False))
(SOURCE,) = PORTS.outputs["input(words)"]
(SINK,) = PORTS.inputs["output(counts)"]


def at(epoch, port):
    return (epoch, ()), port


class Leader:
    """Of two workers, out of four."""

    def __init__(self):
        self.view = Tracker(PORTS)
        self.view.apply([(at(0, SOURCE), 4)])
        self.accumulator = Accumulator(self.view)
        self.accumulator.count_capabilities([(at(0, SOURCE), 2)])

    def hears(self, sender, *changes):
        self.view.apply(list(changes))
        if sender is not None:
            self.accumulator.add(sender, list(changes))
        return self.accumulator.is_due()


@pytest.fixture
def leader():
    return Leader()


def test_a_capability_is_reported_once_the_whole_node_has_given_it_up(leader):
    assert not leader.hears(0, (at(0, SOURCE), -1), (at(1, SOURCE), +1))
    assert not leader.hears(0, (at(1, SOURCE), -1), (at(2, SOURCE), +1))
    assert leader.hears(1, (at(0, SOURCE), -1), (at(2, SOURCE), +1))
    changes, shares = leader.accumulator.take()
    assert (dict(changes), dict(shares)) == ({at(0, SOURCE): -2, at(2, SOURCE): 2}, {0: 2, 1: 1})
    assert not leader.accumulator.is_due()


def test_a_receipt_waits_until_nothing_upstream_hides_it(leader):
    assert leader.hears(0, (at(0, SOURCE), -2))
    leader.accumulator.take()
    assert not leader.hears(1, (at(0, SINK), -1))
    assert leader.hears(None, (at(0, SOURCE), -2), (at(0, SINK), +2))


def test_a_node_that_runs_far_ahead_does_not_hold_a_sum_of_any_size(leader):
    dues = [leader.hears(0, (at(epoch, SINK), +1)) for epoch in range(300)]
    assert dues == [False] * 256 + [True] * 44
