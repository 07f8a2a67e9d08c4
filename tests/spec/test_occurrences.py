"""The paper's occurrence and precursor counts agree with the declarative frontiers."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.occurrences import OccurrenceCounts
from tests.spec.plans import leads_to, locations, plans, pointstamps, seeded


@seeded
@given(plans(), st.data())
def test_the_counts_give_the_frontiers_after_every_update(plan, data):
    order = CouldResultIn(plan)
    counts, totals = OccurrenceCounts(order), Counter()
    points = data.draw(st.lists(pointstamps(plan), min_size=2, max_size=5))
    updates = st.tuples(st.sampled_from(points), st.sampled_from([1, -1, 2, -2]))
    for point, change in data.draw(st.lists(updates, min_size=5, max_size=12)):
        counts.update(point, change)
        totals[point] += change
        active = set(+totals)
        assert counts.precursors == {
            effect: sum(leads_to(plan, cause, effect) for cause in active - {effect})
            for effect in active
        }
        assert counts.frontier() == {
            point
            for point in active
            if not any(t <= point.time for t in order.frontier(active - {point}, point.location))
        }
        for location in locations(plan):
            assert order.frontier(counts.frontier(), location) == order.frontier(active, location)
