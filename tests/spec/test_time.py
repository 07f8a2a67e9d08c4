from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointstamp_spec.antichain import covers, minimal
from pointstamp_spec.time import LAST_ROUND, Time, earliest
from tests.spec.plans import no_later, seeded, times

GRID = [Time(epoch, (outer, inner)) for epoch, outer, inner in product(range(3), repeat=3)]


def test_all_four_comparisons_follow_the_partial_order():
    for t, u in product(GRID, repeat=2):
        assert (t <= u) == (u >= t) == no_later(t, u)
        assert (t < u) == (u > t) == (no_later(t, u) and t != u)


def test_times_are_partially_ordered():
    for t, u, v in product(GRID, repeat=3):
        assert (t <= u <= t) == (t == u)
        assert t <= v or not t <= u <= v


def test_a_late_round_and_the_next_epoch_are_incomparable():
    late, next_epoch = Time(0, (9,)), Time(1, (0,))
    assert not late <= next_epoch
    assert not next_epoch <= late


def test_the_earliest_time_is_below_all():
    assert all(earliest(2) <= time for time in GRID)


def test_the_end_of_a_loop_follows_its_rounds_and_nothing_outside():
    end = Time(0, (1, 5)).end_of_loop()
    assert Time(0, (1, 10**9)) < end < Time(0, (2, 0))
    assert end.end_of_loop() == end
    assert end.next_round().end_of_loop() == Time(0, (1, 2 * LAST_ROUND))


def test_a_time_outside_loops_has_no_next_round():
    with pytest.raises(ValueError, match="not inside a loop"):
        Time(3).next_round()


@seeded
@given(st.lists(times(2)))
def test_the_minimal_times_are_an_antichain_that_covers_what_they_all_do(elements):
    antichain = minimal(elements)
    assert antichain <= set(elements)
    assert all(t == u or not no_later(t, u) for t, u in product(antichain, repeat=2))
    for time in GRID:
        assert covers(antichain, time) == any(no_later(element, time) for element in elements)
