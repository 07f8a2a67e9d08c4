"""The runtime's incremental tracker against the specification's declarative frontier."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

import pointstamp as ps
from pointstamp.progress.counted_antichain import CountedAntichain
from pointstamp.progress.stamps import Locations
from pointstamp.progress.tracker import Tracker
from pointstamp_spec.antichain import minimal
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.pointstamps import Pointstamp

shapes = st.recursive(st.just("step"), lambda inner: st.lists(inner, max_size=3), max_leaves=5)


def build(stream, shape):
    """A list is a loop around its members, in sequence."""
    if shape == "step":
        return stream.apply(ps.Vertex)

    def body(inner):
        first = inner = inner.apply(ps.Vertex)
        for member in shape:
            inner = build(inner, member)
        return inner, inner.concat(first)

    return stream.iterate(body)


def stamps(depth):
    return st.tuples(st.integers(0, 2), st.tuples(*[st.integers(0, 2)] * depth))


@given(st.lists(st.tuples(stamps(2), st.integers(-2, 2))))
def test_a_counted_antichain_holds_the_least_present_times(updates):
    antichain, counts, reported = CountedAntichain(), Counter(), Counter()
    for stamp, change in updates:
        counts[stamp] += change
        for least, joined in antichain.update(stamp, change):
            reported[least] += joined
        expected = minimal(ps.Time(*stamp) for stamp in +counts)
        assert set(antichain.least) == expected == set(+reported)


@settings(max_examples=60)
@given(st.lists(shapes, min_size=1, max_size=2), st.data())
def test_propagation_gives_the_declarative_frontier(sequence, data):
    flow = ps.Dataflow()
    stream = flow.input("in")
    for shape in sequence:
        stream = build(stream, shape)
    stream.output("out")
    plan = flow.plan()
    order, tracker, view = CouldResultIn(plan), Tracker(Locations(plan)), Counter()
    fresh = st.sampled_from(range(len(order.locations))).flatmap(
        lambda n: st.tuples(stamps(plan.stages[order.locations[n].stage].depth), st.just(n))
    )
    for _ in range(8):
        points = fresh | st.sampled_from(list(view)) if view else fresh
        changes = data.draw(st.lists(st.tuples(points, st.sampled_from([-1, 1])), max_size=4))
        tracker.apply(changes)
        for point, change in changes:
            view[point] += change
        active = [Pointstamp(order.locations[n], ps.Time(*stamp)) for stamp, n in +view]
        for number, location in enumerate(order.locations):
            if location.side == "in":
                assert set(tracker.frontiers[number].least) == order.frontier(active, location)


def test_a_change_visits_only_the_locations_whose_frontier_moves():
    flow = ps.Dataflow()
    stream = flow.input("in")
    for _ in range(200):
        stream = stream.apply(ps.Vertex)
    tracker = Tracker(Locations(flow.plan()))
    tracker.apply([(((0, ()), 0), 1), (((0, ()), 3), 1)])
    assert tracker.apply([(((0, ()), 0), -1)]) == {1}


def test_removing_the_first_of_a_chain_of_times_does_not_scan_the_rest():
    class Counting(dict):
        reads = 0

        def __getitem__(self, counters):
            self.reads += 1
            return super().__getitem__(counters)

    antichain, chain = CountedAntichain(), [(2 * n, (n,)) for n in range(200)]
    antichain._epochs = Counting()
    for stamp in chain:
        antichain.update(stamp, +1)
    for stamp in chain:
        assert antichain.least == [stamp]
        antichain.update(stamp, -1)
    assert antichain._epochs.reads <= 3 * len(chain)
