"""Summaries against stepping through the crossings, for every short path."""

from itertools import product

import pytest

from pointstamp_spec.graph import Crossing
from pointstamp_spec.summary import Summary
from pointstamp_spec.time import Time
from tests.spec.plans import EGRESS, INGRESS, cross, no_later

LONGEST = 5


def paths(depth, length=LONGEST):
    yield ()
    if length:
        for crossing in Crossing if depth else [INGRESS]:
            next_depth = depth + {INGRESS: 1, EGRESS: -1}.get(crossing, 0)
            yield from ((crossing, *rest) for rest in paths(next_depth, length - 1))


def starts(depth):
    # The greatest counter is beyond any that a path can make from nothing.
    return [Time(3, counters) for counters in product([0, 1, LONGEST + 1], repeat=depth)]


def effects(depth):
    """Each summary, with what one of its paths does to the starting times."""
    return {
        Summary(depth).through(path): [cross(time, path) for time in starts(depth)]
        for path in paths(depth)
    }


@pytest.mark.parametrize("depth", range(4))
def test_a_summary_does_what_its_path_does(depth):
    for path in paths(depth):
        summary = Summary(depth).through(path)
        assert all(summary.apply(time) == cross(time, path) for time in starts(depth))


@pytest.mark.parametrize("depth", range(4))
def test_one_summary_is_below_another_when_it_is_from_every_time(depth):
    for (one, mine), (other, theirs) in product(effects(depth).items(), repeat=2):
        if len(mine[0].counters) == len(theirs[0].counters):
            assert (one <= other) == all(map(no_later, mine, theirs)), (one, other)


@pytest.mark.parametrize("depth", range(4))
def test_paths_with_the_same_effect_have_the_same_summary(depth):
    found = effects(depth)
    assert len({tuple(times) for times in found.values()}) == len(found)


def test_summaries_are_monotone():
    for summary, t, u in product(effects(2), starts(2), starts(2)):
        assert no_later(summary.apply(t), summary.apply(u)) or not no_later(t, u)
