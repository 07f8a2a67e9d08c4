from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.errors import FlowError
from pointstamp_spec.graph import Role
from pointstamp_spec.plan import Stage
from pointstamp_spec.pointstamps import Location, Pointstamp
from pointstamp_spec.time import Time
from tests.spec.plans import (
    EGRESS,
    FEEDBACK,
    INGRESS,
    edge,
    leads_to,
    locations,
    no_later,
    plan_of,
    plans,
    pointstamps,
    reachable,
    seeded,
)


def self_loop(depth, *crossings):
    return plan_of([Stage("v", Role.VERTEX, depth)], [edge("v", "v", *crossings)])


@seeded
@given(plans(), st.data())
def test_work_could_result_in_just_what_some_path_leads_to(plan, data):
    order, cause = CouldResultIn(plan), data.draw(pointstamps(plan))
    effects = data.draw(st.lists(pointstamps(plan), min_size=8, max_size=8))
    for effect in [*effects, *reachable(plan, cause)]:
        assert order(cause, effect) == leads_to(plan, cause, effect)


@seeded
@given(plans(), st.data())
def test_a_frontier_holds_the_least_times_that_paths_lead_to(plan, data):
    order, active = CouldResultIn(plan), data.draw(st.lists(pointstamps(plan), max_size=4))
    arrivals = {arrival for cause in active for arrival in reachable(plan, cause)}
    for location in locations(plan):
        here = {time for at, time in arrivals if at == location}
        least = {t for t in here if not any(no_later(u, t) for u in here - {t})}
        assert order.frontier(active, location) == least


@seeded
@given(plans(), st.data())
def test_it_is_the_partial_order_that_the_proofs_assume(plan, data):
    order = CouldResultIn(plan)
    points = data.draw(st.sets(pointstamps(plan), min_size=4, max_size=4))
    points |= set(sorted(reachable(plan, min(points, key=str)), key=str)[:8])
    related = {(x, y) for x, y in product(points, repeat=2) if order(x, y)}
    assert {(x, y) for x, y in related if (y, x) in related} == {(x, x) for x in points}
    assert related >= {(x, z) for x, y in related for z in points if (y, z) in related}


def test_an_output_reaches_its_own_input_only_in_the_next_round():
    order = CouldResultIn(self_loop(1, FEEDBACK))
    cause = Pointstamp(Location("v", "out"), Time(0, (3,)))
    assert not order(cause, Pointstamp(Location("v", "in"), Time(0, (3,))))
    assert order(cause, Pointstamp(Location("v", "in"), Time(0, (4,))))


@pytest.mark.parametrize(
    "plan",
    [
        self_loop(0),
        self_loop(1),
        self_loop(1, INGRESS, FEEDBACK, EGRESS),
        self_loop(1, FEEDBACK, EGRESS, INGRESS),
        self_loop(2, EGRESS, INGRESS, FEEDBACK),
    ],
)
def test_a_plan_with_a_cycle_that_does_not_advance_time_is_refused(plan):
    with pytest.raises(FlowError, match="'v' does not advance time"):
        CouldResultIn(plan)
