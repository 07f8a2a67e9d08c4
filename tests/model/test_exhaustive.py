"""Every state of some tiny programs, judged by brute force."""

from functools import cache, partial

import pytest

from pointstamp_model import Model
from pointstamp_spec import rules
from pointstamp_spec.bag import Bag
from pointstamp_spec.language import operators as op
from pointstamp_spec.pointstamps import Location, Pointstamp
from tests.model.programs import Sum, all_states, chain, loop
from tests.spec.plans import leads_to

PROGRAMS = {
    "relay": chain(Sum, [[1]], workers=1),
    "exchange": chain(Sum, [[1]], workers=2),
    "loop": loop([[1]], workers=2),
}


@cache
def explored(name):
    model = Model(PROGRAMS[name])
    return model, all_states(model)


def real_work(state, workers):
    held = [point for worker in range(workers) for point in state.read(rules.held, worker)]
    return [*held, *(message.pointstamp for message in state.read(rules.network))]


@pytest.mark.parametrize(("name", "count"), [("relay", 11), ("exchange", 98), ("loop", 192)])
def test_the_number_of_states_is_pinned(name, count):
    # The relay feeds, receives, is notified and publishes. Its state is how many of those steps
    # it has taken and how many it has flushed, and the notification needs two flushed. That makes
    # 1 + 2 + 3 + 2 + 3 states. The other counts are the model's own, pinned to show any change.
    assert len(explored(name)[1]) == count


@pytest.mark.parametrize("name", PROGRAMS)
def test_every_view_accounts_for_all_real_work(name):
    model, states = explored(name)
    workers, could_lead_to = model.program.workers, cache(partial(leads_to, model.program.plan))
    for state in states:
        for worker in range(workers):
            for work in real_work(state, workers):
                assert any(could_lead_to(seen, work) for seen in state.read(rules.view, worker))


@pytest.mark.parametrize("name", PROGRAMS)
def test_no_notification_comes_while_work_could_reach_the_vertex(name):
    model, states = explored(name)
    notified = [
        (state, Pointstamp(Location(step.callback.stage, "in"), step.callback.time))
        for state, steps in states.items()
        for step in steps
        if step.callback and step.callback.kind == "notify"
    ]
    assert notified
    for state, point in notified:
        for work in real_work(state, model.program.workers):
            assert not leads_to(model.program.plan, work, point)


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_worker_holds_just_the_capabilities_of_its_claims(name):
    model, states = explored(name)
    for state in states:
        for worker in range(model.program.workers):
            claimed = op.capabilities.meaning(model.order, state.read(rules.claims, worker))
            assert state.read(rules.held, worker) == claimed


@pytest.mark.parametrize("name", PROGRAMS)
def test_every_schedule_ends_in_one_state_with_nothing_left(name):
    model, states = explored(name)
    (end,) = (state for state, steps in states.items() if not steps)
    for worker in range(model.program.workers):
        assert (end.read(rules.view, worker), end.read(rules.claims, worker)) == (Bag(), set())
    assert not real_work(end, model.program.workers)
